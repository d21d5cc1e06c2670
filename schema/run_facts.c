/* What follows from a run's row. */
#include "schema/run_facts.h"

#include <inttypes.h>

#include "base/status.h"

void run_describe(struct text *out, const struct run_row *run, int64_t wall_ns, int64_t cpu_ns)
{
	if (known_or(run->attached_pid, 0))
		text_printf(out, "attached to pid %" PRId64 ", ", run->attached_pid);
	if (known(run->exit_code) || known_or(run->signal, 0))
		text_printf(out, "%s, ", format_status(run->exit_code, run->signal).text);
	if (string_equal(run->state, "recording"))
		text_add(out, "unfinished, ");
	else if (string_equal(run->state, "interrupted"))
		text_add(out, "interrupted, ");
	else if (!string_equal(run->state, "complete"))
		text_add(out, "recording failed, ");
	text_printf(out, "%s s wall", format_seconds(wall_ns).text);
	if (known(cpu_ns))
		text_printf(out, ", %s s CPU", format_seconds(cpu_ns).text);
}

void run_describe_load(struct text *out, const struct run_row *run, int64_t wall_ns, int64_t cpu_ns)
{
	if (!known(cpu_ns) || wall_ns <= 0)
		return;
	text_printf(out, ", %.1f", (double)cpu_ns / (double)wall_ns);
	if (known(run->cpus))
		text_printf(out, " of %" PRId64, run->cpus);
	text_printf(out, " CPU%s busy", plural(run->cpus));
}
