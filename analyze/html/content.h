/* All that the page shows, gathered from the other analyses before any of it is written. */
#pragma once

#include "analyze/graph/sources.h"
#include "analyze/html/samples.h"
#include "analyze/load/cpu_load.h"
#include "analyze/load/memory_load.h"
#include "tree/totals.h"

struct content_limits {
	int64_t boxes, samples;
};

struct content {
	struct scope *scope;
	struct phases *phases;
	tool_total_vec tools;
	struct boxes boxes;
	struct page_samples samples;
	struct source_index source_index;
	struct cpu_load cpu;
	struct memory_load memory;
	struct table *critical_path, *advice, *sources;
	size_t command_bytes; /* longer command lines are cut */
	string_vec omissions; /* sentences on what the page leaves out of the recording */
	string_vec notes; /* and on the recording itself */
};

/* The scope needs FOREST_ALL. Call content_deinit even after an error. */
struct error *content_gather(struct content *content, struct scope *scope,
			     struct content_limits limits);
void content_deinit(struct content *content);

/* Writes it as the JSON that page/recording.js describes. */
void content_write_json(const struct content *content, struct json *json);
