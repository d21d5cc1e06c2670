/* What must be alike in two runs, apart from their work, before their costs can be compared. */
#pragma once

#include "base/dict.h"
#include "tree/forest.h"

#define CONDITIONS_FOREST_PARTS FOREST_TARGETS

/* What runs are compared by. */
enum metric { METRIC_CPU, METRIC_WALL, METRIC_COUNTER };

/* The values of --metric. */
extern const char *const metric_names[METRIC_COUNTER];

struct conditions {
	bool failed;
	const char *flaw; /* why the run is not a whole and successful one, or NULL */
	const char *arch, *cpu_model; /* NULL if not known */
	double cpu_quota; /* 0 if there is none */
	int64_t cpus;
	double cache_hit_share; /* of the compiles that asked a cache; 0 if none did */
};

/* The text lasts as long as `strings`. */
struct conditions conditions_of(const struct forest *forest, struct dict *strings);

/* Such as "another CPU quota: 2 CPUs, not 4 CPUs", or NULL if alike. The caller frees it. */
char *conditions_contrast(const struct conditions *run, const struct conditions *other,
			  enum metric metric);
