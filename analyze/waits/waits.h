/* What the build waited for: the rows of wait_causes, added up by cause. */
#pragma once

#include "analyze/graph/steps.h"
#include "base/table.h"
#include "schema/causes.h"

#define WAITS_FOREST_PARTS STEPS_FOREST_PARTS

/* All the waits for one file, address or program. Its strings last as long as the db. */
struct wait_total {
	struct cause cause; /* as the longest of them saw it */
	uint32_t process_id; /* of the longest */
	uint32_t holder_id; /* of the longest; 0 if the holder is not in the recording */
	uint32_t processes;
	int64_t wait_ns; /* added up over the threads */
	int64_t wall_ns; /* in which at least one of them waited */
	int64_t longest_ns;
};

typedef VEC(struct wait_total) wait_total_vec;

/* A zeroed one asks for what the `waits` report shows. */
struct waits_request {
	/* Include the waits for the build's own work, as of a parent for its children. */
	bool all;
	/* By process id, or NULL for all: the steps and drivers whose waits count. */
	const bool *steps;
	bool by_process; /* give each process totals of its own */
};

/* Adds the selection's totals, longest first. The caller frees the list, even after an error. */
struct error *waits_find(const struct steps *steps, struct waits_request request,
			 wait_total_vec *totals);

/* Appends "a lock on Cargo.lock, held by cargo (412)", with a short path. It is not escaped. */
void waits_describe(struct text *out, const struct steps *steps, const struct wait_total *total);

/*
 * The same as rows, of which there may be none. Columns: wait_ns, wall_ns, processes, kind, object,
 * waited_for (in words), command, process_id, pid, holder_pid and holder_name.
 */
struct error *waits_table(const struct steps *steps, struct waits_request request,
			  struct table **out);
