/*
 * The samples in a scope, weighed and added up. Every report gets its samples from here, so that
 * all agree on which of them count and on what each stands for.
 */
#pragma once

#include "base/table.h"
#include "tree/scope.h"

enum weight_kind {
	WEIGHT_SAMPLED, /* CPU time, or counts of run.event if that is not the CPU clock */
	WEIGHT_WALL, /* CPU time divided by the number of CPUs that were busy then */
	WEIGHT_OFF_CPU, /* time asleep, from the wait table */
	WEIGHT_CODE, /* CPU time, from the code samples. They are not in time order. */
};

/* How a kind is named for people. */
struct weight_words {
	const char *name; /* as its option has it: "off-cpu" */
	const char *amount; /* what follows a duration: "blocked" */
	const char *noun; /* for one row: "wait" */
};

const struct weight_words *weight_words(enum weight_kind kind);

struct stack_weight {
	uint32_t tool_id;
	uint32_t process_id; /* 0 unless per_process */
	uint32_t stack_id; /* may be 0 */
	uint32_t samples;
	int64_t weight;
};

struct weight_sum {
	int64_t samples, weight;
};

struct weights {
	/* Set these, with the rest zeroed, before weights_collect. */
	enum weight_kind kind;
	bool per_process;

	VEC(struct stack_weight) entries; /* those of one tool are adjacent */
	int64_t samples, total;
	int64_t samples_by_end[STACK_END_COUNT];
	VEC(struct weight_sum) by_tool; /* see weights_of_tool */
	bool in_ns; /* or else counts of run.event */
};

static inline bool weights_are_time(const struct scope *scope, enum weight_kind kind)
{
	return kind == WEIGHT_OFF_CPU || kind == WEIGHT_CODE || scope_samples_time(scope);
}

static inline struct weight_sum weights_of_tool(const struct weights *weights, uint32_t tool_id)
{
	return tool_id < weights->by_tool.count ? weights->by_tool.items[tool_id] :
						  (struct weight_sum){};
}

/* Adds a sample to the sums, but to no entry. */
void weights_count(struct weights *weights, const struct forest *forest,
		   const struct sample_row *sample);

/* Also loads scope->stacks. Finding no sample is no error: see weights_explain_none. */
struct error *weights_collect(struct scope *scope, struct weights *weights);
void weights_deinit(struct weights *weights);
#define AUTO_WEIGHTS AUTO(weights_deinit)

/*
 * Fills only the sums of zeroed `weights`, and `by_leaf`, a map from map_pair(tool, function) to
 * the weight of the samples whose leaf that function is. Without filters it reads no sample.
 */
struct error *weights_collect_leaves(struct scope *scope, struct weights *weights,
				     struct map *by_leaf);

/* Visits the samples in scope, weighed. Their process, exec and stack ids are valid, or 0. */
struct error *weights_scan(struct scope *scope, enum weight_kind kind, sample_visitor *visit,
			   void *context);

/* The same for every sample of the recording, whatever the filters. */
struct error *weights_scan_unfiltered(struct scope *scope, enum weight_kind kind,
				      sample_visitor *visit, void *context);

/* Whether the recording holds any samples of the kind, in scope or not. */
bool weights_exist(const struct scope *scope, enum weight_kind kind);

/* Says why the scope holds no samples of the kind, with a remedy. */
RETURNS_NONNULL struct error *weights_explain_none(const struct scope *scope,
						   enum weight_kind kind);

/* Adds a column for such weights: NAME_ns, or NAME_events if they are not times. */
void weights_add_column(struct table *table, const struct weights *weights, const char *name);
