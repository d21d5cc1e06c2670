/* What follows from a run's row. */
#include "schema/run_facts.h"

#include <inttypes.h>

#include "base/status.h"

static bool has_quota(const struct run_row *run)
{
	return run->cpu_quota > 0 && (run->cpus <= 0 || run->cpu_quota < (double)run->cpus);
}

static bool has_memory_limit(const struct run_row *run)
{
	return run->memory_limit_bytes > 0 &&
	       (run->memory_bytes <= 0 || run->memory_limit_bytes < run->memory_bytes);
}

double run_usable_cpus(const struct run_row *run)
{
	return has_quota(run) ? run->cpu_quota : (double)MAX(run->cpus, 1);
}

int64_t run_usable_memory_bytes(const struct run_row *run)
{
	return has_memory_limit(run) ? run->memory_limit_bytes : run->memory_bytes;
}

struct figure format_cpus(double cpus)
{
	return figure_printf("%.4g CPU%s", cpus, cpus == 1 ? "" : "s");
}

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

	double cpus = run_usable_cpus(run);

	text_printf(out, ", %.*f", cpus < 1 ? 2 : 1, (double)cpu_ns / (double)wall_ns);
	if (known(run->cpus))
		text_printf(out, " of %s busy", format_cpus(cpus).text);
	else
		text_add(out, " CPUs busy");
}

void run_describe_limits(struct text *out, const struct run_row *run)
{
	AUTO_TEXT struct text parts = {}; /* each starts with ", " */

	if (has_quota(run))
		text_printf(&parts, ", a quota of %s on a machine with %s",
			    format_cpus(run->cpu_quota).text, format_count(run->cpus).text);
	if (run->throttled_ns > 0)
		text_printf(&parts, ", throttled for %s", format_duration(run->throttled_ns).text);
	if (has_memory_limit(run))
		text_printf(&parts, ", %s of memory", format_size(run->memory_limit_bytes).text);
	if (run->oom_kills > 0)
		text_printf(&parts, ", %s OOM kill%s", format_count(run->oom_kills).text,
			    plural(run->oom_kills));
	if (parts.count)
		text_add(out, parts.items + strlen(", "));
}
