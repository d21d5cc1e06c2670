/* The summed RSS of the selected processes over time. Shared pages count once for each process. */
#pragma once

#include "analyze/load/slices.h"
#include "base/vec.h"

#define MEMORY_LOAD_FOREST_PARTS FOREST_MEMORY

struct resident {
	uint32_t process_id;
	int64_t rss_bytes;
};

/* From this time on, the process has that much. */
struct rss_level {
	int64_t time_ns, rss_bytes;
	uint32_t process_id;
	uint32_t order; /* among levels of one time */
};

typedef VEC(struct rss_level) rss_level_vec;

struct memory_load {
	struct slices slices;
	int64_t *rss_bytes; /* by slice: the most at any time in it */
	int64_t peak_bytes, peak_ns;
	/* The peak before it, like each slice, was cut down to the memory that the run could use.
	 */
	int64_t summed_bytes;
	VEC(struct resident) at_peak; /* largest first */
	rss_level_vec levels; /* in time order, from the start of the recording */
};

/* Call memory_load_deinit even after an error. */
struct error *memory_load_read(const struct scope *scope, size_t slice_count,
			       struct memory_load *out);
void memory_load_deinit(struct memory_load *load);
#define AUTO_MEMORY_LOAD AUTO(memory_load_deinit)
