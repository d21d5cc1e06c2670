/* A trace of clang's, turned into readings; and the same bytes as a C++ name. */
#include <assert.h>

#include "tracer/probe/clang/readings.h"
#include "tracer/probe/cxx_name.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(clang_trace_deinit) struct clang_trace trace = {};
	AUTO_FREE char *name = xmemdup(data, size);
	AUTO_TEXT struct text plain = {};
	struct probed_process process = { .cwd = "/", .inbox = inbox_create() };

	if (clang_trace_parse((const char *)data, size, &trace))
		clang_post_readings(&process, &trace, 1);
	inbox_destroy(process.inbox);
	cxx_plain_name(&plain, name);
	assert(plain.count <= size + strlen(LAMBDA_NAME));
	return 0;
}
