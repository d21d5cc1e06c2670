/* Advice of the kind `repeated`: the same source is compiled, or the same command run, again. */
#include <ctype.h>
#include <xxhash.h>

#include "analyze/advice/checks.h"
#include "base/map.h"

#define MIN_SHARE 0.1
/* Cheaper steps are a matter for spawn-storm. */
#define MIN_CPU_NS (2 * NS_PER_MS)

/* Configuration probes reuse these names for a different program each time. */
static const char *const probe_marks[] = { "conftest",	      "/CMakeTmp/", "/CMakeScratch/",
					   "/meson-private/", "/dev/null",  "/dev/stdin" };

/* What mktemp and the compilers put before the random part of a name. */
static const char *const temporary_marks[] = { "/tmp.", "/tmp/cc", "/tmp/tmp", "/rustc",
					       "/go-build" };
#define MIN_RANDOM_LENGTH 6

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

static bool is_probe(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(probe_marks); i++)
		if (strstr(text, probe_marks[i]))
			return true;
	return false;
}

static uint64_t hash_text(uint64_t seed, const char *text)
{
	return XXH3_64bits_withSeed(text, strlen(text), seed);
}

static size_t word_length(const char *at)
{
	size_t length = 0;

	while (isalnum((unsigned char)at[length]) || at[length] == '_')
		length++;
	return length;
}

/* With a template of one's own, as in /tmp/report.k3XbQz, only the capitals give it away. */
static void blank_mixed_case(char *name)
{
	for (char *at = name; *at && *at != '/' && *at != '\n'; at += MAX(word_length(at), 1)) {
		size_t length = word_length(at), plain = 0;

		while (plain < length && !isupper((unsigned char)at[plain]))
			plain++;
		if (length >= MIN_RANDOM_LENGTH && plain < length)
			memset(at, 'X', length);
	}
}

/* Overwrites the random part of each temporary name. */
static void blank_temporaries(char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(temporary_marks); i++) {
		for (char *at = text; (at = strstr(at, temporary_marks[i]));) {
			at += strlen(temporary_marks[i]);
			if (word_length(at) >= MIN_RANDOM_LENGTH)
				memset(at, 'X', word_length(at));
		}
	}
	for (char *at = text; (at = strstr(at, "/tmp/"));)
		blank_mixed_case(at += strlen("/tmp/"));
}

/* Returns whether the process is a compilation, of a probe or not. */
static bool add_compilation(const struct review *review, struct groups *sources,
			    const struct process_row *process)
{
	const char *source = db_string(review->forest->db, process->source_id);

	if (!source || !process->output_id || is_object_file(source) ||
	    review->steps->places[process->id].role == ROLE_SCHEDULER)
		return false;
	if (!is_probe(source) && selection_has(&review->steps->scope->selection, process->id))
		add_run(sources, hash_text(process->tool_id, source), process->id,
			review->steps->places[process->id].cpu_ns);
	return true;
}

static void add_command(const struct review *review, struct groups *commands, struct query *query,
			const struct process_row *process)
{
	struct arguments arguments = arguments_of(query, process);
	AUTO_FREE char *text = xmemdup(arguments.bytes, arguments.size);
	const char *directory = db_string(review->forest->db, process->cwd_id) ?: "";

	for (size_t i = 0; i < arguments.size; i++)
		text[i] = text[i] ?: '\n';
	if (!arguments.size || strstr(text, probe_marks[0]))
		return;
	blank_temporaries(text);
	add_run(commands, hash_text(hash_text(0, directory), text), process->id,
		review->steps->places[process->id].cpu_ns);
}

static struct error *find_groups(const struct review *review, struct groups *sources,
				 struct groups *commands)
{
	const struct forest *forest = review->forest;
	AUTO_QUERY struct query query = arguments_query(forest->db);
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
			add_command(review, commands, &query, process);
	}
	return query_error(&query);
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
