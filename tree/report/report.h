/* All that stackpulse-tree prints, loaded before the first byte of output so that none can fail. */
#pragma once

#include "tree/report/hot.h"
#include "tree/report/summary.h"

/* A process's rows in a list of all, in order. Places count from 1, and 0 ends a chain. */
struct row_chains {
	u32_vec first, next; /* by process id, and by place */
};

#define chain_for_each(place, chains, process_id)                                            \
	for (uint32_t place = (chains)->first.count ? (chains)->first.items[process_id] : 0; \
	     place; place = (chains)->next.items[place])

/* What the options do not ask for stays zeroed. */
struct tree_report {
	const struct tree_options *options;
	struct db *db; /* borrowed */
	struct scope *scope;
	const struct forest *forest; /* the scope's */
	struct counters counters;
	struct tree_summary summary;
	struct outline outline;
	struct hot_lists hot;
	thread_row_vec threads;
	struct row_chains threads_of, execs_of;
};

/* `report` must be zeroed, and stay where it is. Deinit it even after an error. */
struct error *tree_report_load(struct db *db, const struct tree_options *options,
			       struct tree_report *report);
void tree_report_deinit(struct tree_report *report);

void tree_report_print_summary(const struct tree_report *report);
void tree_report_print_tree(const struct tree_report *report);
void tree_report_print_json(const struct tree_report *report);
