/* Totals for the closing summary. */
#include "tracer/record/tally.h"

#define LISTED_SURVIVORS 5

static void charge(struct tally *tally, const struct exec *exec, struct cpu_time part)
{
	if (exec && exec->tool)
		dict_at_string(&tally->tool_cpu_ns, exec->tool)->value.number +=
			known_or(part.cpu_ns, 0);
}

void tally_add_process(struct tally *tally, const struct process *process)
{
	int64_t cpu_ns = process_totals(process).cpu_ns;
	const struct exec *last = process_exec(process);

	coverage_add_process(&tally->coverage, last && last->argv_size,
			     process_is_partial(process));
	tally->cpu_ns += known_or(cpu_ns, 0);
	charge(tally, process->inherited, process_cpu_part(process, cpu_ns, 0));
	for (size_t i = 0; i < process->execs.count; i++)
		charge(tally, process->execs.items[i], process_cpu_part(process, cpu_ns, i + 1));
	if (!known(process->end_ns) && ++tally->survivors <= LISTED_SURVIVORS)
		vec_push(&tally->first_survivors,
			 xasprintf("%s (%d)", last && last->tool ? last->tool : "?", process->pid));
}

void tally_deinit(struct tally *tally)
{
	free(tally->diagnosis);
	dict_deinit(&tally->tool_cpu_ns);
	dict_deinit(&tally->notes);
	string_vec_deinit(&tally->first_survivors);
}
