/* The samples that the page gets, and one call tree for all of them, merged by function. */
#pragma once

#include "analyze/html/boxes.h"
#include "analyze/phases/phases.h"
#include "tree/weights.h"

struct page_sample {
	int64_t time_ns, weight;
	uint32_t box, tool_id, stack_id;
	uint32_t merged; /* how many samples it stands for */
	uint32_t call, phase;
};

struct page_call {
	uint32_t parent; /* below its own index */
	uint32_t name; /* a tool's id under the root, and further down an index of `frame_ids` */
	uint32_t phase;
};

struct page_samples {
	enum weight_kind kind; /* WEIGHT_SAMPLED, or WEIGHT_CODE, which has no phases */
	VEC(struct page_sample) kept; /* in time order */
	VEC(struct page_call) calls; /* the first is the root */
	u32_vec frame_ids; /* some frame of each function that is called */
	uint32_t stride; /* one sample is kept of this many in a row from one box and tool */
	struct weights seen; /* the sums over all samples, kept or not */
};

/* Keeps about `limit`, and every box's weight. Call page_samples_deinit even after an error. */
struct error *page_samples_read(struct page_samples *samples, struct scope *scope,
				enum weight_kind kind, struct phases *phases,
				const struct boxes *boxes, int64_t limit);
void page_samples_deinit(struct page_samples *samples);
