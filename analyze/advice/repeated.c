/* Advice of the kind `repeated`: the same source is compiled, or the same command run, again. */
#include "analyze/advice/checks.h"
#include "analyze/graph/replay.h"
#include "analyze/sources/repeats.h"
#include "base/escape.h"
#include "toolchain/files.h"
#include "toolchain/temporary.h"

#define MIN_SHARE 0.1
/* Each of the dearest repeated commands costs a replay. */
#define MAX_COMMANDS 10
/* Cheaper steps are a matter for spawn-storm. */
#define MIN_CPU_NS (2 * NS_PER_MS)

static void add_command(const struct review *review, struct repeats *commands,
			const struct process_row *process)
{
	struct argv arguments = db_argv(review->forest->db, process->command_id);
	AUTO_TEXT struct text key = {};

	argv_for_each(argument, arguments.bytes, arguments.size) {
		temporary_mask_loosely(&key, argument);
		text_add_char(&key, '\n');
	}
	if (!key.count || command_is_configure_check(key.items))
		return;
	text_add(&key, db_string(review->forest->db, process->cwd_id) ?: "");
	repeats_add(commands, &key, process->id, review->steps->places[process->id].cpu_ns);
}

/* Among the steps that compile nothing. The calls that a variable makes are shell-call's. */
static struct repeats repeats_of_commands(const struct review *review)
{
	const struct steps *steps = review->steps;
	AUTO_FREE bool *compiles = xcalloc(review->forest->process_count + 1, sizeof(*compiles));
	struct repeats commands = {};

	forest_for_each(process, review->forest)
		compiles[steps->places[process->id].step_id] |= is_compile(steps, process);
	forest_for_each(process, review->forest) {
		const struct place *place = &steps->places[process->id];

		if (place->role == ROLE_STEP && place->selected && place->cpu_ns >= MIN_CPU_NS &&
		    process->execs && !compiles[process->id] && !process->origin_variable_id)
			add_command(review, &commands, process);
	}
	repeats_finish(&commands);
	return commands;
}

/* The wall time that the build would save without the later runs of some repeats. */
static int64_t gain_without(const struct review *review, const struct repeat *repeats, size_t count)
{
	const struct place *places = review->steps->places;
	AUTO_FREE int64_t *saved_ns = xcalloc(review->forest->process_count + 1, sizeof(*saved_ns));

	for (size_t i = 0; i < count; i++)
		vec_for_each(id, &repeats[i].later_ids)
			saved_ns[places[*id].step_id] += places[*id].cpu_ns;
	return review->baseline_ns -
	       replay_wall_ns(review->graph, (struct replay_options){ .saved_cpu_ns = saved_ns });
}

/* Spares the replay where even all of that CPU time, taken from the critical path, is too little.
 */
static bool may_matter(const struct review *review, int64_t cpu_ns)
{
	return review_matters(review, cpu_ns / MIN(review->graph->cpus, 1), MIN_SHARE);
}

static void report_sources(struct review *review, const struct repeats *sources)
{
	const struct repeat *worst = sources->list.items;
	int64_t count = sources->list.count, wasted_ns = 0;

	vec_for_each(source, &sources->list)
		wasted_ns += source->repeated_ns;
	if (!count || !may_matter(review, wasted_ns))
		return;

	const struct process_row *first = &review->forest->processes[worst->first_id];
	const char *path = steps_short_path(review->steps,
					    db_string(review->forest->db, first->source_id));
	struct finding finding = { .gain_ns = gain_without(review, sources->list.items, count),
				   first->id };

	if (!review_matters(review, finding.gain_ns, MIN_SHARE))
		return;
	finding.message =
		count == 1 ?
			xasprintf("%s was compiled %u times.", path, repeat_runs(worst)) :
			xasprintf("%s sources were compiled more than once, such as %s (%u times).",
				  format_count(count).text, path, repeat_runs(worst));
	finding.evidence = xasprintf("The compilations after the first used %s of CPU.",
				     format_duration(wasted_ns).text);
	finding.next_step = xstrdup(
		"Unless their flags must differ, compile once and share the object. If they go "
		"into both a static and a shared library, build only one. "
		"To list them:");
	finding.command = review_command(review, "stackpulse-analyze sources --repeated");
	review_add(review, finding);
}

static void report_command(struct review *review, const struct repeat *repeat)
{
	struct finding finding = { .gain_ns = gain_without(review, repeat, 1), repeat->first_id };

	if (!review_matters(review, finding.gain_ns, MIN_SHARE))
		return;

	AUTO_FREE char *name = steps_name(review->steps, repeat->first_id);
	uint32_t driver_id = review->steps->places[repeat->first_id].parent_id;

	finding.message = xasprintf("The same command ran %s times: %s.",
				    format_count(repeat_runs(repeat)).text, name);
	finding.evidence = xasprintf(
		"%s started it. The runs after the first, in the same directory, used %s of CPU.",
		steps_title(review->steps, driver_id), format_duration(repeat->repeated_ns).text);
	finding.next_step = xstrdup(
		"If its input is the same each time, run it once and keep the result. In a "
		"makefile, assign $(shell ...) with :=.");
	review_add(review, finding);
}

struct error *check_repeated(struct review *review)
{
	TRY(db_preload_strings(review->forest->db));

	AUTO_REPEATS struct repeats sources = repeats_of_sources(review->steps);
	AUTO_REPEATS struct repeats commands = repeats_of_commands(review);

	report_sources(review, &sources);
	for (size_t i = 0; i < MIN(commands.list.count, MAX_COMMANDS); i++)
		if (may_matter(review, commands.list.items[i].repeated_ns))
			report_command(review, &commands.list.items[i]);
	return db_lookup_error(review->forest->db);
}
