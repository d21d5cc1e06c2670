/* Adding up what each tool cost. */
#include "tree/totals.h"

static void charge(struct tool_total *total, int64_t cpu_ns, int64_t user_ns)
{
	total->cpu_ns = known_sum(total->cpu_ns, cpu_ns);
	total->user_ns = known_sum(total->user_ns, user_ns);
	if (known(cpu_ns) && known(user_ns))
		total->sys_ns = known_sum(total->sys_ns, cpu_ns - user_ns);
}

static void count_process(struct tool_total *total, const struct process_row *process)
{
	total->processes++;
	total->max_rss_bytes = MAX(total->max_rss_bytes, process->max_rss_bytes);
	if (!known(process->start_ns) || !known(process->end_ns))
		return;
	/* After an attach this is a true age, and the ages of many old processes can overflow. */
	if (__builtin_add_overflow(known_or(total->wall_ns, 0), process->end_ns - process->start_ns,
				   &total->wall_ns))
		total->wall_ns = INT64_MAX;
}

static int compare_totals(const void *a, const void *b)
{
	const struct tool_total *left = a, *right = b;

	if (left->cpu_ns != right->cpu_ns)
		return COMPARE(right->cpu_ns, left->cpu_ns);
	return COMPARE(right->processes, left->processes) ?: COMPARE(left->tool_id, right->tool_id);
}

tool_total_vec totals_by_tool(const struct selection *selection)
{
	const struct forest *forest = selection->forest;
	AUTO_FREE bool *ran = xcalloc(forest->tool_count + 1, sizeof(bool));
	tool_total_vec totals = {};

	for (uint32_t id = 0; id <= forest->tool_count; id++)
		vec_push(&totals,
			 (struct tool_total){ id, 0, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN });
	forest_for_each(process, forest) {
		if (selection_has(selection, process->id)) {
			count_process(&totals.items[process->tool_id], process);
			ran[process->tool_id] = true;
		}
		if (process->fork_cpu_ns > 0 &&
		    selection_has_work(selection, process->id, process->fork_tool_id)) {
			charge(&totals.items[process->fork_tool_id], process->fork_cpu_ns,
			       process->fork_user_ns);
			ran[process->fork_tool_id] = true;
		}
	}
	for (uint32_t id = 1; id <= forest->exec_count; id++) {
		const struct exec_row *exec = &forest->execs[id];

		if (selection_has_work(selection, exec->process_id, exec->tool_id)) {
			charge(&totals.items[exec->tool_id], exec->cpu_ns, exec->user_ns);
			ran[exec->tool_id] = true;
		}
	}
	totals.count = 0;
	for (uint32_t id = 0; id <= forest->tool_count; id++)
		if (ran[id])
			totals.items[totals.count++] = totals.items[id];
	vec_sort(&totals, compare_totals);
	return totals;
}

int64_t *totals_cpu_by_process(const struct selection *selection)
{
	const struct forest *forest = selection->forest;
	int64_t *cpu_ns = xcalloc((size_t)forest->process_count + 1, sizeof(*cpu_ns));

	forest_for_each(process, forest) {
		if (!selection->tool_id && selection_has(selection, process->id))
			cpu_ns[process->id] = process->cpu_ns;
		else if (selection_has_work(selection, process->id, process->fork_tool_id))
			cpu_ns[process->id] = process->fork_cpu_ns;
		else
			cpu_ns[process->id] = UNKNOWN;
	}
	for (uint32_t id = 1; selection->tool_id && id <= forest->exec_count; id++) {
		const struct exec_row *exec = &forest->execs[id];

		if (selection_has_work(selection, exec->process_id, exec->tool_id))
			cpu_ns[exec->process_id] = known_sum(cpu_ns[exec->process_id],
							     exec->cpu_ns);
	}
	return cpu_ns;
}
