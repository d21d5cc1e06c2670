/* What to fix first. */
#pragma once

#include "analyze/graph/graph.h"
#include "base/table.h"

#define ADVICE_FOREST_PARTS (GRAPH_FOREST_PARTS | FOREST_USAGE)

struct finding {
	const char *kind;
	int64_t gain_ns; /* an estimate of the wall time at stake */
	uint32_t process_id; /* its subject, or 0 */
	char *message, *evidence, *next_step; /* sentences, which it owns */
	char *command; /* one line for a shell that ends the next step, or NULL; it owns that too */
};

struct advice {
	VEC(struct finding) findings; /* by falling gain; none for a healthy build */
	char *note; /* what another way of recording might find, or NULL */
	int64_t baseline_ns; /* the estimated wall time with the machine to itself */
};

/* A budget of UNKNOWN stands for the run's memory. Call advice_deinit even after an error. */
struct error *advice_find(const struct graph *graph, int64_t budget_bytes, struct advice *out);
void advice_deinit(struct advice *advice);
#define AUTO_ADVICE AUTO(advice_deinit)

/* Columns: kind, gain_ns, message, evidence, next_step, process_id and command. */
struct table *advice_rows(const struct advice *advice);

/* Both of the above. */
struct error *advice_table(const struct graph *graph, int64_t budget_bytes, struct table **out);
