/*
 * The scope's filters as SQL functions on its database, for as long as this object lives:
 *
 *	selected_process(process_id)
 *	selected_work(process_id, exec_id)  what the process did as that exec's tool
 *	selected_time(time_ns)
 *	selected_stack(stack_id)            a selected sample or wait has that stack
 *	selected_stack_node(stack_id)       or one that passes through that node
 */
#pragma once

#include "tree/scope.h"

struct row_filter;

struct row_filter *row_filter_create(struct scope *scope);
void row_filter_destroy(struct row_filter *filter);

/* Reads every sample, the first time. Until then the last two functions select nothing. */
struct error *row_filter_mark_stacks(struct row_filter *filter);
