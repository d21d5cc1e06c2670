/* The wording of a run's limits. */
#include "analyze/load/limits.h"

struct figure describe_cpus(double cpus)
{
	return figure_printf("%.4g CPU%s", cpus, cpus == 1 ? "" : "s");
}

void limits_print(const struct run_row *run)
{
	AUTO_TEXT struct text limits = {};

	run_describe_limits(&limits, run);
	if (limits.count)
		printf("Limits: %s.\n", limits.items);
}
