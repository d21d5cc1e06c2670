/* Advice of the kind `repeated`: the same source is compiled, or the same command run, again. */
#include <xxhash.h>

#include "analyze/advice/checks.h"
#include "base/escape.h"
#include "base/map.h"
#include "toolchain/files.h"
#include "toolchain/temporary.h"

#define MIN_SHARE 0.1
/* Cheaper steps are a matter for spawn-storm. */
#define MIN_CPU_NS (2 * NS_PER_MS)

struct group {
	uint32_t first_id, runs;
	double wasted_ns; /* the CPU time of all runs but the first */
};

struct groups {
	struct map by_hash; /* to 1 + an index */
	VEC(struct group) list;
};

static void add_run(struct groups *groups, uint64_t hash, uint32_t id, int64_t cpu_ns)
{
	union map_value *index = map_at(&groups->by_hash, hash);

	if (!index->number) {
		vec_push(&groups->list, (struct group){ id, 1 });
		index->number = groups->list.count;
		return;
	}
	groups->list.items[index->number - 1].runs++;
	groups->list.items[index->number - 1].wasted_ns += cpu_ns;
}

static void groups_deinit(struct groups *groups)
{
	map_deinit(&groups->by_hash);
	vec_deinit(&groups->list);
}

static uint64_t hash_text(uint64_t seed, const char *text)
{
	return XXH3_64bits_withSeed(text, strlen(text), seed);
}

/* Returns whether the process is a compilation, even that of a configure check. */
static bool add_compilation(const struct review *review, struct groups *sources,
			    const struct process_row *process)
{
	const char *source = db_string(review->forest->db, process->source_id);

	if (!source || !process->output_id || file_is_object(source) ||
	    review->steps->places[process->id].role == ROLE_SCHEDULER)
		return false;
	if (!file_is_configure_check(source) && !file_is_device(source) &&
	    selection_has(&review->steps->scope->selection, process->id))
		add_run(sources, hash_text(process->tool_id, source), process->id,
			review->steps->places[process->id].cpu_ns);
	return true;
}

static void add_command(const struct review *review, struct groups *commands,
			const struct process_row *process)
{
	struct argv arguments = db_argv(review->forest->db, process->command_id);
	const char *directory = db_string(review->forest->db, process->cwd_id) ?: "";
	AUTO_TEXT struct text masked = {};

	argv_for_each(argument, arguments.bytes, arguments.size) {
		temporary_mask_loosely(&masked, argument);
		text_add_char(&masked, '\n');
	}
	if (!masked.count || command_is_configure_check(masked.items))
		return;
	add_run(commands, hash_text(hash_text(0, directory), masked.items), process->id,
		review->steps->places[process->id].cpu_ns);
}

static struct error *find_groups(const struct review *review, struct groups *sources,
				 struct groups *commands)
{
	const struct forest *forest = review->forest;
	/* By process: it is a compilation or part of one, and for a step, it holds one. */
	AUTO_FREE bool *compiles = xcalloc(forest->process_count + 1, sizeof(*compiles));
	AUTO_FREE bool *holds = xcalloc(forest->process_count + 1, sizeof(*holds));

	TRY(db_preload_strings(forest->db));
	forest_for_each(process, forest) {
		compiles[process->id] = compiles[process->parent_id] ||
					add_compilation(review, sources, process);
		holds[review->steps->places[process->id].step_id] |= compiles[process->id];
	}
	forest_for_each(process, forest) {
		const struct place *place = &review->steps->places[process->id];

		if (place->role == ROLE_STEP && place->selected && place->cpu_ns >= MIN_CPU_NS &&
		    process->execs && !holds[process->id])
			add_command(review, commands, process);
	}
	return db_lookup_error(forest->db);
}

static void report_sources(struct review *review, const struct groups *sources)
{
	const struct group *worst = NULL;
	double wasted_ns = 0;
	int64_t count = 0;

	vec_for_each(group, &sources->list) {
		wasted_ns += group->wasted_ns;
		count += group->runs > 1;
		if (!worst || group->wasted_ns > worst->wasted_ns)
			worst = group;
	}
	if (!worst || !review_matters(review, review_wall_ns(review, wasted_ns), MIN_SHARE))
		return;

	const struct process_row *first = &review->forest->processes[worst->first_id];
	const char *path = steps_short_path(review->steps,
					    db_string(review->forest->db, first->source_id));
	struct finding finding = { .gain_ns = review_wall_ns(review, wasted_ns), first->id };

	finding.message =
		count == 1 ?
			xasprintf("%s was compiled %u times.", path, worst->runs) :
			xasprintf("%s sources were compiled more than once, such as %s (%u times).",
				  format_count(count).text, path, worst->runs);
	finding.evidence = xasprintf("The compilations after the first used %s of CPU.",
				     format_duration(wasted_ns).text);
	finding.next_step = xstrdup(
		"Unless their flags must differ, compile once and share the object. "
		"stackpulse-analyze sources lists the costs.");
	review_add(review, finding);
}

static void report_command(struct review *review, const struct group *group)
{
	struct finding finding = { .gain_ns = review_wall_ns(review, group->wasted_ns),
				   group->first_id };

	if (!review_matters(review, finding.gain_ns, MIN_SHARE))
		return;

	AUTO_FREE char *name = steps_name(review->steps, group->first_id);
	uint32_t driver_id = review->steps->places[group->first_id].parent_id;

	finding.message = xasprintf("The same command ran %s times: %s.",
				    format_count(group->runs).text, name);
	finding.evidence = xasprintf(
		"%s started it. The runs after the first, in the same directory, used %s of CPU.",
		steps_title(review->steps, driver_id), format_duration(group->wasted_ns).text);
	finding.next_step = xstrdup(
		"If its input is the same each time, run it once and keep the result. In a "
		"makefile, assign $(shell ...) with :=.");
	review_add(review, finding);
}

struct error *check_repeated(struct review *review)
{
	AUTO(groups_deinit) struct groups sources = {}, commands = {};

	TRY(find_groups(review, &sources, &commands));
	report_sources(review, &sources);
	vec_for_each(group, &commands.list)
		report_command(review, group);
	return NULL;
}
