/* The coverage of a selection, and the CPU time in it that no sample stands for. */
#pragma once

#include "schema/coverage.h"
#include "tree/totals.h"
#include "tree/weights.h"

/* What the forest must have. */
#define COVERAGE_FOREST_PARTS (FOREST_EXECS | FOREST_LAST_COMMAND | FOREST_PARTIAL)

/* `weights` holds the sums over the selection's samples. */
struct coverage coverage_of(const struct selection *selection, const struct weights *weights);

/* CPU time as the kernel accounted it, and the part of it that no sample stands for. */
struct shortfall {
	int64_t cpu_ns, unsampled_ns;
};

/*
 * Nothing falls short unless samples are CPU time and the scope covers all times, since the kernel
 * accounts for whole processes only. `cpu_ns` may be UNKNOWN.
 */
struct shortfall shortfall_of(const struct scope *scope, int64_t cpu_ns, int64_t sampled_ns);

/* Whether it is a tenth of the CPU time, and more than a few samples that chance could explain. */
bool shortfall_matters(const struct scope *scope, struct shortfall shortfall);

/* Appends "681 ms (94.4%) of 721 ms". */
void shortfall_describe(struct text *out, struct shortfall shortfall);

/*
 * The shortfall of a scope, added up tool by tool: a tool that gets more than its share of the
 * samples must not hide one that gets less.
 */
struct unsampled {
	struct shortfall all;
	VEC(struct unsampled_tool {
		uint32_t tool_id;
		struct shortfall shortfall;
	}) tools; /* those whose shortfall matters, the largest first */
};

struct unsampled unsampled_find(const struct scope *scope, const tool_total_vec *totals,
				const struct weights *weights);
void unsampled_deinit(struct unsampled *unsampled);
#define AUTO_UNSAMPLED AUTO(unsampled_deinit)

/* Appends "2.00 s (25.0%) of 8.00 s; bash lacks 681 ms of 721 ms". Tools' names are not escaped. */
void unsampled_describe(struct text *out, const struct scope *scope,
			const struct unsampled *unsampled);

/* Whether the whole, or any tool, has a shortfall that matters. */
bool unsampled_matters(const struct scope *scope, const struct unsampled *unsampled);

/* For output that has no heading: notes the shortfall of these tools, if it matters. */
void unsampled_note(const struct scope *scope, const tool_total_vec *totals,
		    const struct weights *weights);
