/* The spans of a trace that clang wrote for -ftime-trace. */
#pragma once

#include "base/dict.h"
#include "base/text.h"

struct clang_span {
	int64_t start_us, end_us;
	const char *name, *detail; /* `detail` is empty if it has none */
};

struct clang_trace {
	int64_t pid; /* of the process that wrote it */
	VEC(struct clang_span) spans; /* by their start, and the outer before the inner */
	struct dict strings;
};

/* Fills a zeroed trace. Returns false if the text is not JSON. Call clang_trace_deinit either way.
 */
bool clang_trace_parse(const char *json, size_t size, struct clang_trace *trace);
void clang_trace_deinit(struct clang_trace *trace);
