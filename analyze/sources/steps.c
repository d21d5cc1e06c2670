/* Charging processes to the steps of a build. */
#include "analyze/sources/steps.h"

int64_t *steps_cpu_in_scope(const struct selection *selection)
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
