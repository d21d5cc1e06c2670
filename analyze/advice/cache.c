/* Advice of the kind `cache`: compiles that missed ccache or sccache took much of the build. */
#include "analyze/advice/checks.h"
#include "analyze/graph/replay.h"
#include "base/path.h"

#define MIN_SHARE 0.1
#define NAMED_MISSES 3

struct miss {
	uint32_t id;
	int64_t wall_ns; /* without waiting for a CPU */
};

struct lookups {
	VEC(struct miss) misses;
	uint32_t hits;
	int64_t hits_ns;
};

/* A client of sccache only waits, so what a miss costs is its wall time. */
static struct lookups find_lookups(const struct review *review)
{
	struct lookups lookups = {};

	forest_for_each(process, review->forest) {
		if (!process->cache ||
		    !selection_has(&review->steps->scope->selection, process->id))
			continue;

		int64_t wall_ns = steps_undelayed_ns(review->steps, process->id);

		if (process->cache == CACHE_MISS) {
			vec_push(&lookups.misses, (struct miss){ process->id, wall_ns });
		} else {
			lookups.hits++;
			lookups.hits_ns += wall_ns;
		}
	}
	return lookups;
}

static int compare_misses(const void *a, const void *b)
{
	const struct miss *left = a, *right = b;

	return COMPARE(right->wall_ns, left->wall_ns) ?: COMPARE(left->id, right->id);
}

/* The wall time of the build if each miss had taken as long as the average hit. */
static int64_t replay_with_hits(const struct review *review, const struct lookups *lookups)
{
	const struct graph *graph = review->graph;
	AUTO_FREE int64_t *saved_ns = xcalloc(review->forest->process_count + 1, sizeof(*saved_ns));
	int64_t hit_ns = lookups->hits ? lookups->hits_ns / lookups->hits : 0;

	vec_for_each(miss, &lookups->misses) {
		uint32_t step_id = review->steps->places[miss->id].step_id;
		const struct node *node = &graph->nodes.items[graph->members[step_id].first];
		double share = (double)MAX(miss->wall_ns - hit_ns, 0) / MAX(node->run_ns, 1);

		saved_ns[step_id] += MIN(share, 1) * node->run_cpu_ns;
	}
	return replay_wall_ns(graph, (struct replay_options){ .saved_cpu_ns = saved_ns });
}

static char *list_dearest(const struct review *review, const struct lookups *lookups)
{
	struct text list = {};

	for (size_t i = 0; i < MIN(lookups->misses.count, NAMED_MISSES); i++) {
		const struct miss *miss = &lookups->misses.items[i];
		const char *file = steps_subject(review->steps, miss->id);
		const char *target = steps_target(review->steps, miss->id);

		text_printf(&list, "%s%s (%s%s%s)", i ? ", " : "",
			    file ? steps_short_path(review->steps, file) : "a compile",
			    target ?: "", target ? ", " : "", format_duration(miss->wall_ns).text);
	}
	return text_take(&list);
}

static char *next_step(const struct review *review, const struct lookups *lookups)
{
	uint32_t id = lookups->misses.items[0].id;
	AUTO_FREE char *line = review_origin(review, id);

	return xasprintf(
		"%s the command%s%s for what differs from run to run, such as a date, a commit or "
		"the directory's path. This lists the misses:",
		lookups->hits ? "If their sources have not changed, check" :
				"Keep the cache's directory from one build to the next. If it was "
				"kept, check",
		line ? " at " : "", line ?: "");
}

struct error *check_cache(struct review *review)
{
	AUTO_VEC struct lookups lookups = find_lookups(review);
	size_t misses = lookups.misses.count;

	if (!misses)
		return NULL;
	vec_sort(&lookups.misses, compare_misses);

	int64_t wall_ns = replay_with_hits(review, &lookups);
	uint32_t id = lookups.misses.items[0].id;
	struct finding finding = { .gain_ns = review->baseline_ns - wall_ns, id };

	if (!review_matters(review, finding.gain_ns, MIN_SHARE))
		return NULL;

	AUTO_FREE char *dearest = list_dearest(review, &lookups);
	const char *cache = db_string(review->forest->db, review->forest->processes[id].exe_id);

	finding.message = xasprintf("%s had %s hit%s and %s miss%s. The dearest: %s.",
				    path_base(cache ?: "The cache"),
				    format_count(lookups.hits).text, plural(lookups.hits),
				    format_count(misses).text, misses == 1 ? "" : "es", dearest);
	finding.evidence =
		xasprintf("With no misses, the build takes an estimated %s instead of %s.",
			  format_duration(wall_ns).text, format_duration(review->baseline_ns).text);
	finding.next_step = next_step(review, &lookups);
	finding.command = review_command(
		review, "stackpulse-analyze sql \"SELECT name, wall_ns FROM steps WHERE cache = "
			"'miss' ORDER BY 2 DESC\"");
	review_add(review, finding);
	return NULL;
}
