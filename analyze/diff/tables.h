/* Changes as tables. Programs get the same columns whatever the rows are by. */
#pragma once

#include "analyze/diff/changes.h"

/* `with_flags` is for people, who may be shown the flags elsewhere. */
struct table *changes_table_create(const struct diff *diff, const struct changes *changes,
				   bool with_flags);
void changes_table_add(struct table *table, enum diff_by by, const struct change *row);

/* The columns old, new and delta, with their unit. */
void changes_table_add_cost_columns(struct table *table, bool in_ns);

/*
 * The file that a step is named after, or NULL. One source may be compiled into several outputs, so
 * an output of another name follows it. The caller frees it.
 */
char *change_name_step(const struct change *row);

/* The whole comparison: totals, and the top of each kind of row. For programs, `verdict` is the
 * summary of the total; it may be NULL. */
struct error *diff_print_overview(struct diff *diff, const char *verdict);
