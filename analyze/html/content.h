/* All that the page shows, gathered from the other analyses before any of it is written. */
#pragma once

#include "analyze/graph/failures.h"
#include "analyze/graph/graph.h"
#include "analyze/html/causes.h"
#include "analyze/html/comparison.h"
#include "analyze/html/pieces.h"
#include "analyze/html/samples.h"
#include "analyze/html/scripts.h"
#include "analyze/targets/targets.h"
#include "tree/totals.h"

struct content_request {
	const struct options *options; /* that made the scope */
	struct diff_request comparison;
	int64_t max_boxes, max_samples;
};

struct content {
	struct scope *scope;
	struct text filter; /* as options; empty if there is none */
	struct graph *graph;
	struct failures failures;
	struct phases *phases;
	tool_total_vec tools;
	struct targets targets;
	struct comparison comparison; /* zeroed without a baseline */
	struct scope *baseline; /* the latest, or NULL */
	struct causes causes;
	struct boxes boxes;
	struct scripts scripts;
	struct page_samples samples, code;
	struct source_index source_index;
	struct cpu_load cpu;
	struct memory_load memory;
	struct pieces cpu_pieces, memory_pieces;
	struct table *critical_path, *advice, *sources;
	size_t command_bytes; /* longer command lines are cut */
	string_vec omissions; /* sentences on what the page leaves out of the recording */
	string_vec notes; /* and on the recording itself */
};

/* The scope needs FOREST_ALL. Call content_deinit even after an error. */
struct error *content_gather(struct content *content, struct scope *scope,
			     const struct content_request *request);
void content_deinit(struct content *content);

/* Writes it as the JSON that page/recording.js describes. */
void content_write_json(const struct content *content, struct json *json);

/* The part of that which describes the boxes. */
void content_write_boxes(const struct content *content, struct json *json);
