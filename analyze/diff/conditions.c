/* Whether two runs had the same machine, limits and compiler cache. */
#include "analyze/diff/conditions.h"

#include <math.h>

#include "base/status.h"
#include "schema/run_facts.h"

/* Every change turns a few hits into misses. A greater difference is a colder cache. */
#define MAX_HIT_SHARE_GAP 0.1

const char *const metric_names[] = { [METRIC_CPU] = "cpu", [METRIC_WALL] = "wall" };

static char *describe_flaw(const struct run_row *run, bool failed)
{
	if (!string_equal(run->state, "complete"))
		return xasprintf("its state is '%s', not 'complete'", run->state ?: "-");
	if (failed)
		return xasprintf("its command failed (%s), so it may have done less",
				 format_status(run->exit_code, run->signal).text);
	return NULL;
}

static double cache_hit_share(const struct forest *forest)
{
	int64_t hits = 0, asked = 0;

	forest_for_each(process, forest) {
		hits += process->cache == CACHE_HIT;
		asked += process->cache != CACHE_UNKNOWN;
	}
	return (double)hits / MAX(asked, 1);
}

struct conditions conditions_of(const struct forest *forest, struct dict *strings)
{
	const struct run_row *run = db_run(forest->db);
	bool failed = known_or(run->exit_code, 0) || known_or(run->signal, 0);
	AUTO_FREE char *flaw = describe_flaw(run, failed);

	return (struct conditions){
		.failed = failed,
		.flaw = dict_intern(strings, flaw),
		.arch = dict_intern(strings, run->arch),
		.cpu_model = dict_intern(strings, run->cpu_model),
		/* A quota of the whole machine holds nothing back. */
		.cpu_quota = known(run->cpus) && run->cpu_quota >= run->cpus ? 0 : run->cpu_quota,
		.cpus = run->cpus,
		.cache_hit_share = cache_hit_share(forest),
	};
}

static bool known_to_differ(const char *a, const char *b)
{
	return a && b && *a && *b && strcmp(a, b);
}

static struct figure format_quota(double cpus)
{
	return cpus > 0 ? format_cpus(cpus) : figure_printf("none");
}

char *conditions_contrast(const struct conditions *run, const struct conditions *other,
			  enum metric metric)
{
	if (known_to_differ(run->arch, other->arch))
		return xasprintf("another processor: %s, not %s", run->arch, other->arch);
	if (fabs(run->cache_hit_share - other->cache_hit_share) > MAX_HIT_SHARE_GAP)
		return xasprintf("another state of the compiler cache: %.0f%% hits, not %.0f%%",
				 100 * run->cache_hit_share, 100 * other->cache_hit_share);
	if (metric == METRIC_COUNTER)
		return NULL;
	if (known_to_differ(run->cpu_model, other->cpu_model))
		return xasprintf("another processor: %s, not %s", run->cpu_model, other->cpu_model);
	if (run->cpu_quota != other->cpu_quota)
		return xasprintf("another CPU quota: %s, not %s", format_quota(run->cpu_quota).text,
				 format_quota(other->cpu_quota).text);
	if (metric == METRIC_WALL && !run->cpu_quota && known(run->cpus) && known(other->cpus) &&
	    run->cpus != other->cpus)
		return xasprintf("another machine: %s, not %s", format_cpus(run->cpus).text,
				 format_cpus(other->cpus).text);
	return NULL;
}
