/*
 * Advice of the kind `serial` for a recursive make that leaves its job slots unused: it builds one
 * directory after another, or a nested make runs one job at a time.
 */
#include "analyze/advice/checks.h"
#include "analyze/graph/replay.h"

#define MIN_SHARE 0.1
/* Fewer jobs in a row are likely to depend on each other. */
#define MIN_JOBS 3

/* A driver whose children ran in turn, although only their files may have required that. */
struct sequence {
	uint32_t driver_id, count;
	bool of_directories; /* or else of ordinary jobs */
	int64_t wall_ns; /* of those children together */
};

static void add_child(const struct review *review, struct sequence *sequence, uint32_t id,
		      bool *overlapped)
{
	const struct member *member = &review->graph->members[id];

	overlapped[id] = true;
	sequence->count++;
	sequence->wall_ns += review->baseline[member->last].end_ns -
			     review->baseline[member->first].start_ns;
}

/* Nested builds in one directory, such as "all" and then "install", keep their order. */
static struct sequence overlap_directories(const struct review *review, uint32_t driver_id,
					   const uint32_t *cwd_ids, bool *overlapped)
{
	const struct member *members = review->graph->members;
	struct sequence sequence = { driver_id, .of_directories = true };
	struct db *db = review->forest->db;
	uint32_t earlier_id = 0;

	forest_for_each_child(id, review->forest, driver_id) {
		if (!review->steps->places[id].has_scheduler || !cwd_ids[id])
			continue;

		bool in_turn = !members[driver_id].ran_two_at_once ||
			       members[id].previous_line_id == earlier_id;

		if (earlier_id && in_turn &&
		    !string_equal(db_string(db, cwd_ids[id]), db_string(db, cwd_ids[earlier_id])))
			add_child(review, &sequence, earlier_id, overlapped);
		earlier_id = id;
	}
	sequence.count += sequence.count > 0; /* the last one, which holds up no other */
	return sequence;
}

/* In the outermost make only compiles count, since other jobs often depend on each other unseen. */
static bool may_overlap(const struct review *review, uint32_t id)
{
	const struct place *place = &review->steps->places[id];
	const struct member *member = &review->graph->members[id];

	return !place->has_scheduler && member->makes_file && !member->next_line_id &&
	       (review->steps->places[place->parent_id].scheduled || place->owners);
}

static struct sequence overlap_jobs(const struct review *review, uint32_t make_id, bool *overlapped)
{
	const struct member *make = &review->graph->members[make_id];
	struct sequence sequence = { make_id };
	uint32_t jobs = 0;

	if (review->steps->places[make_id].role != ROLE_SCHEDULER || make->ran_two_at_once ||
	    review->graph->pools.items[make->pool].slots < 2)
		return sequence;
	forest_for_each_child(id, review->forest, make_id)
		jobs += may_overlap(review, id);
	forest_for_each_child(id, review->forest, make_id)
		if (jobs >= MIN_JOBS && may_overlap(review, id))
			add_child(review, &sequence, id, overlapped);
	return sequence;
}

/* Marks all that could overlap with what followed it, and returns the longest such sequence. */
static struct sequence find_sequences(const struct review *review, bool *overlapped)
{
	const struct graph *graph = review->graph;
	AUTO_FREE uint32_t *cwd_ids = steps_first_directories(review->steps);
	struct sequence longest = {};

	forest_for_each(process, review->forest) {
		uint32_t id = process->id, pool = graph->members[id].pool;

		if (!pool || !graph_pool_scheduler(graph, pool)->recipes ||
		    !steps_is_driver(review->steps, id) || !review->steps->places[id].selected)
			continue;

		struct sequence directories = overlap_directories(review, id, cwd_ids, overlapped);
		struct sequence jobs = overlap_jobs(review, id, overlapped);

		if (directories.wall_ns > longest.wall_ns)
			longest = directories;
		if (jobs.wall_ns > longest.wall_ns)
			longest = jobs;
	}
	return longest;
}

/* The directory whose makefile the driver belongs to. */
static const char *makefile_directory(const struct review *review, uint32_t id)
{
	const struct process_row *processes = review->forest->processes;

	/* A make that is given -C changes its directory after it has started. */
	if (review->steps->places[id].role == ROLE_SCHEDULER)
		id = review->forest->links[id].first_child;
	while (review->steps->places[processes[id].parent_id].role != ROLE_SCHEDULER)
		id = processes[id].parent_id;
	return db_string(review->forest->db, processes[id].cwd_id) ?: "an unknown directory";
}

struct error *check_recursion(struct review *review)
{
	AUTO_FREE bool *overlapped = xcalloc(review->forest->process_count + 1,
					     sizeof(*overlapped));
	struct sequence longest = find_sequences(review, overlapped);
	struct replay_options options = { .min_slots = graph_useful_slots(review->graph) };

	if (!longest.count || (longest.of_directories && review->order_found))
		return NULL;

	/* What more slots alone would gain is another finding. */
	int64_t before_ns = replay_wall_ns(review->graph, options);

	options.overlapped = overlapped;

	int64_t after_ns = replay_wall_ns(review->graph, options);
	struct finding finding = { .gain_ns = before_ns - after_ns, longest.driver_id };

	if (!review_matters(review, finding.gain_ns, MIN_SHARE))
		return NULL;
	finding.message =
		xasprintf(longest.of_directories ?
				  "The makefile in %s builds %u directories one at a time." :
				  "The make in %s ran its %u jobs one at a time, with slots free.",
			  makefile_directory(review, longest.driver_id), longest.count);
	finding.evidence = xasprintf(
		"Replayed side by side on %s, as far as their files allow, the build takes an "
		"estimated %s instead of %s%s.",
		describe_cpus(review->graph->cpus).text, format_duration(after_ns).text,
		format_duration(before_ns).text, review_caveat(review));
	finding.next_step = xstrdup(
		longest.of_directories ?
			"Give each directory a target of its own, with the directories that it "
			"needs as prerequisites. With Automake, build them from one Makefile.am." :
			"Start it as $(MAKE), so that it shares the job slots, and remove any "
			".NOTPARALLEL.");
	review_add(review, finding);
	return NULL;
}
