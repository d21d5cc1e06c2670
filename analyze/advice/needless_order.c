/* Advice of the kind `needless-order`: steps were made to wait although no file connects them. */
#include "analyze/advice/checks.h"
#include "analyze/graph/loosened.h"
#include "analyze/graph/replay.h"

#define MIN_SHARE 0.1

/* One command or recipe that waited for another of the same driver. */
struct wait {
	uint32_t earlier_id, later_id;
	int64_t overlap_ns; /* how much of the later one need not have come after the earlier */
};

struct comparison {
	const struct review *review;
	const struct loosened *loosened;
	const struct timing *before, *after;
};

static uint32_t last_line(const struct graph *graph, uint32_t id)
{
	while (graph->members[id].next_line_id)
		id = graph->members[id].next_line_id;
	return id;
}

/* A wait is for a whole recipe or, in a loop, for the next nested build. */
static struct wait measure_wait(const struct comparison *comparison, const struct edge *edge)
{
	const struct graph *graph = comparison->review->graph;
	const struct place *places = graph->steps.places;
	struct wait wait = { graph->nodes.items[edge->from].process_id,
			     graph->nodes.items[edge->to].process_id };
	uint32_t end_id = wait.later_id;

	if (places[places[end_id].parent_id].role == ROLE_SCRIPT) {
		while (end_id && !places[end_id].has_scheduler)
			end_id = graph->steps.forest->links[end_id].next_sibling;
		wait.later_id = end_id;
	} else if (!graph->members[end_id].previous_line_id) {
		end_id = last_line(graph, end_id);
	}
	if (!end_id)
		return wait;

	uint32_t end = graph->members[end_id].last;
	const struct timing *before = comparison->before, *after = comparison->after;

	int64_t saved_ns = before[end].end_ns - before[edge->from].end_ns -
			   MAX(after[end].end_ns - after[edge->from].end_ns, 0);

	/* Any more than it starts early is saved inside it, by the waits of a nested build. */
	wait.overlap_ns = MIN(saved_ns, after[edge->from].end_ns - after[edge->to].start_ns);
	return wait;
}

/* The wait on the critical path that would overlap most. */
static struct wait find_dearest_wait(const struct comparison *comparison)
{
	const struct graph *graph = comparison->review->graph;
	struct wait dearest = {};

	for (uint32_t node = graph->nodes.count - 1; node; node = comparison->before[node].cause) {
		const struct timing *timing = &comparison->before[node];
		/* A file between two nested builds hides a wait, as only part of one may need it.
		 */
		const struct edge edge = { timing->cause, node, EDGE_WAITED };

		if (timing->cause_kind < EDGE_WAITED ||
		    !loosened_drops(comparison->loosened, &edge))
			continue;

		struct wait wait = measure_wait(comparison, &edge);

		if (wait.overlap_ns > dearest.overlap_ns &&
		    graph->steps.places[wait.later_id].selected)
			dearest = wait;
	}
	return dearest;
}

static bool is_loop(const struct graph *graph, struct wait wait)
{
	const struct place *places = graph->steps.places;

	return places[places[wait.later_id].parent_id].role == ROLE_SCRIPT ||
	       graph->members[wait.later_id].previous_line_id;
}

static const char *directory_name(const struct comparison *comparison, uint32_t id)
{
	const struct steps *steps = comparison->review->steps;
	const char *path = db_string(steps->forest->db, comparison->loosened->directory_ids[id]);

	return path ? steps_short_path(steps, path) : "another directory";
}

static void describe_loop(const struct comparison *comparison, struct wait wait,
			  struct finding *finding)
{
	const struct review *review = comparison->review;
	AUTO_FREE char *line = review_origin(review, wait.later_id);

	finding->message = xasprintf(
		"Directories are built one at a time: %s waits for %s, although much of it needs "
		"no file from there.",
		directory_name(comparison, wait.later_id),
		directory_name(comparison, wait.earlier_id));
	finding->next_step = xasprintf(
		"In place of the recipe%s%s, give each directory a target of its own, with only "
		"what it needs as prerequisites.",
		line ? " at " : "", line ?: "");
}

static char *name_of(const struct steps *steps, uint32_t id)
{
	const char *target = steps_target(steps, id);

	return target ? xstrdup(target) : steps_name(steps, id);
}

static char *next_step_for_rule(const struct review *review, uint32_t id, const char *earlier,
				const char *later)
{
	const struct steps *steps = review->steps;
	const char *rule = db_string(steps->forest->db, steps->forest->processes[id].rule_id);
	const char *target = steps_target(steps, id);
	bool by_make =
		graph_pool_scheduler(review->graph,
				     review->graph->members[steps->places[id].parent_id].pool)
			->recipes;
	AUTO_FREE char *line = review_origin(review, id);

	/* The line is then one that CMake or Meson wrote. */
	if (rule && target && strcmp(rule, target) != 0)
		return xasprintf(
			"Where the project defines %s, have only the step that uses %s depend on "
			"it.%s",
			later, earlier,
			by_make ? " CMake's makefiles compile nothing of a target until its "
				  "libraries are linked; configure with -G Ninja to avoid that." :
				  "");
	return xasprintf("Unless something other than a file requires the order, change the "
			 "prerequisites of %s%s%s so that only what uses %s waits for it.",
			 later, line ? " near " : "", line ?: "", earlier);
}

static void describe_rule(const struct review *review, struct wait wait, struct finding *finding)
{
	AUTO_FREE char *earlier = name_of(review->steps, wait.earlier_id);
	AUTO_FREE char *later = name_of(review->steps, wait.later_id);

	finding->message =
		xasprintf("%s waits for %s, although %s of its work needs no file from it.", later,
			  earlier, format_duration(wait.overlap_ns).text);
	finding->next_step = next_step_for_rule(review, wait.later_id, earlier, later);
}

static void add_finding(struct review *review, const struct comparison *comparison,
			struct wait wait)
{
	uint32_t end = review->graph->nodes.count - 1;
	int64_t before_ns = comparison->before[end].end_ns,
		after_ns = comparison->after[end].end_ns;
	struct finding finding = { .gain_ns = before_ns - after_ns, wait.later_id };

	if (!review->steps->scope->run->files_recorded) {
		review->advice->note = xasprintf(
			"up to %s went on steps waiting for others that they may not need; record "
			"with --files to learn whether any file connects them",
			format_duration(finding.gain_ns).text);
		return;
	}
	if (is_loop(review->graph, wait))
		describe_loop(comparison, wait, &finding);
	else
		describe_rule(review, wait, &finding);
	finding.evidence = xasprintf(
		"Replayed on %s with each step waiting only for the files that it used, the build "
		"takes an estimated %s instead of %s.",
		describe_cpus(review->graph->cpus).text, format_duration(after_ns).text,
		format_duration(before_ns).text);
	review_add(review, finding);
	review->order_found = true;
}

struct error *check_needless_order(struct review *review)
{
	const struct graph *graph = review->graph;

	if (graph->pools.count < 2)
		return NULL;

	/* What more slots alone would gain is another finding. */
	const struct replay_options options = { .min_slots = graph_useful_slots(graph) };
	AUTO_FREE struct timing *before = replay(graph, options);
	int64_t before_ns = before[graph->nodes.count - 1].end_ns;
	AUTO_LOOSENED struct loosened loosened;

	loosened_init(&loosened, graph);
	if (!review_matters(review, before_ns - replay_wall_ns(&loosened.graph, options),
			    MIN_SHARE))
		return NULL;
	TRY(loosened_add_files(&loosened));

	AUTO_FREE struct timing *after = replay(&loosened.graph, options);
	const struct comparison comparison = { review, &loosened, before, after };
	struct wait wait = find_dearest_wait(&comparison);

	if (wait.later_id &&
	    review_matters(review, before_ns - after[graph->nodes.count - 1].end_ns, MIN_SHARE))
		add_finding(review, &comparison, wait);
	return NULL;
}
