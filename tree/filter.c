/* Parsing the filter options, and applying them to a forest. */
#include "tree/filter.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/dict.h"
#include "base/pattern.h"
#include "base/program.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/units.h"
#include "toolchain/targets.h"

enum {
	OPTION_PID = 0x1000,
	OPTION_TOOL,
	OPTION_TARGET,
	OPTION_MATCH,
	OPTION_FROM,
	OPTION_TO,
	OPTION_MIN_TIME,
	OPTION_FAILED,
};

static struct error *compile_pattern(const char *pattern, regex_t *regex)
{
	return pattern_compile(regex, pattern, REG_NOSUB, "--match");
}

static struct error *check_filter(const struct filter *filter)
{
	regex_t regex;

	if (filter->to_ns && filter->to_ns < filter->from_ns)
		return error_usage("--to is earlier than --from");
	if (filter->match) {
		TRY(compile_pattern(filter->match, &regex));
		regfree(&regex);
	}
	return NULL;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct filter *filter = state->input;
	struct error *error = NULL;

	switch (key) {
	case OPTION_PID:
		error = parse_integer("--pid", value, 1, INT32_MAX, &filter->pid);
		break;
	case OPTION_TOOL:
		filter->tool = value;
		break;
	case OPTION_TARGET:
		filter->target = value;
		break;
	case OPTION_MATCH:
		filter->match = value;
		break;
	case OPTION_FROM:
		error = parse_duration("--from", value, &filter->from_ns);
		break;
	case OPTION_TO:
		error = parse_duration("--to", value, &filter->to_ns);
		if (!error && !filter->to_ns)
			error = error_usage("--to takes a time after the start, not '%s'", value);
		break;
	case OPTION_MIN_TIME:
		error = parse_duration("--min-time", value, &filter->min_time_ns);
		break;
	case OPTION_FAILED:
		filter->failed = true;
		break;
	case ARGP_KEY_END:
		error = check_filter(filter);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	program_check_option(state, error);
	return 0;
}

static const struct argp_option options[] = {
	{ "pid", OPTION_PID, "PID", .doc = "this process and its descendants" },
	{ "tool", OPTION_TOOL, "NAME", .doc = "processes of this tool, such as cc1plus" },
	{ "target", OPTION_TARGET, "NAME", .doc = "the work for this target; * and ? match many" },
	{ "match", OPTION_MATCH, "REGEX", .doc = "processes whose command line matches" },
	{ "from", OPTION_FROM, "TIME", .doc = "from this long after the start, such as 1.5s" },
	{ "to", OPTION_TO, "TIME", .doc = "up to this long after the start" },
	{ "min-time", OPTION_MIN_TIME, "TIME", .doc = "processes that lived at least this long" },
	{ "failed", OPTION_FAILED, .doc = "processes that exited non-zero or were killed" },
	{},
};

const struct argp filter_argp = { .options = options, .parser = parse_option };

bool filter_is_empty(const struct filter *filter)
{
	return !filter->pid && !filter->tool && !filter->target && !filter->match &&
	       !filter->from_ns && !filter->to_ns && !filter->min_time_ns && !filter->failed;
}

unsigned filter_forest_parts(const struct filter *filter)
{
	return (filter->match ? FOREST_COMMANDS : 0) | (filter->failed ? FOREST_STATUS : 0) |
	       (filter->tool ? FOREST_EXECS : 0) | (filter->target ? FOREST_TARGETS : 0);
}

static struct error *select_tool(const char *name, struct selection *selection)
{
	const struct forest *forest = selection->forest;
	struct suggestions near = { .wanted = name };

	for (uint32_t id = 1; id <= forest->tool_count; id++) {
		if (string_equal(forest->tools[id], name)) {
			selection->tool_id = id;
			return NULL;
		}
	}
	for (uint32_t id = 1; id <= forest->tool_count; id++)
		suggest_consider(&near, forest->tools[id]);

	struct error *error = error_new("%s has no tool named '%s'", db_path(forest->db), name);

	return suggest_remedy(&near,
			      error_remedy(error, "stackpulse-tree --summary -v lists them"));
}

static struct error *keep_subtrees(int64_t pid, struct selection *selection)
{
	const struct forest *forest = selection->forest;
	bool *in_scope = selection->in_scope, found = false;

	forest_for_each(process, forest) {
		in_scope[process->id] = process->pid == pid || in_scope[process->parent_id];
		found |= process->pid == pid;
	}
	if (found)
		return NULL;
	return error_remedy(error_new("%s has no process with pid %" PRId64, db_path(forest->db),
				      pid),
			    "stackpulse-tree lists them");
}

/* A Cargo package includes its build script. */
static bool target_matches(const char *pattern, const char *name)
{
	return !strcmp(pattern, name) || !fnmatch(pattern, name, 0) ||
	       (starts_with(name, pattern) && !strcmp(name + strlen(pattern), BUILD_SCRIPT_SUFFIX));
}

/* `verdicts` keeps the answer for each string: 1 for a match, -1 for none. */
static bool names_target(const char *pattern, struct db *db, uint32_t string_id,
			 struct map *verdicts)
{
	int64_t *verdict = &map_at(verdicts, string_id)->number;

	if (!*verdict) {
		const char *name = db_string(db, string_id);

		*verdict = name && target_matches(pattern, name) ? 1 : -1;
	}
	return *verdict > 0;
}

static struct error *no_such_target(const char *pattern, struct db *db, const struct map *seen)
{
	struct suggestions near = { .wanted = pattern };
	AUTO(dict_deinit) struct dict names = {};

	map_for_each(slot, seen)
		dict_intern(&names, db_string(db, slot->key));
	vec_for_each(name, &names.entries)
		suggest_consider(&near, (*name)->key);

	struct error *error = error_new("%s has no target named '%s'", db_path(db), pattern);

	return suggest_remedy(&near, error_remedy(error, "stackpulse-analyze targets lists them"));
}

/* The work for a target includes the builds nested in it, which have targets of their own. */
static struct error *keep_target(const char *pattern, struct selection *selection)
{
	const struct forest *forest = selection->forest;
	AUTO_FREE bool *inside = xcalloc(forest->process_count + 1, sizeof(*inside));
	AUTO(map_deinit) struct map verdicts = {};
	bool found = false;

	forest_for_each(process, forest) {
		inside[process->id] =
			inside[process->parent_id] ||
			names_target(pattern, forest->db, process->target_id, &verdicts) ||
			names_target(pattern, forest->db, process->rule_id, &verdicts);
		selection->in_scope[process->id] &= inside[process->id];
		found |= inside[process->id];
	}
	return found ? NULL : no_such_target(pattern, forest->db, &verdicts);
}

/* A process whose command line was missed is matched by its tool. */
static struct error *keep_matches(const char *pattern, struct selection *selection)
{
	const struct forest *forest = selection->forest;
	AUTO(map_deinit) struct map verdicts = {}; /* 1 for a match, -1 for none */
	regex_t regex;

	TRY(db_preload_cmdlines(forest->db));
	TRY(compile_pattern(pattern, &regex));
	forest_for_each(process, forest) {
		if (!selection->in_scope[process->id])
			continue;

		const char *text = db_cmdline(forest->db, process->command_id) ?:
					   forest->tools[process->tool_id];
		int64_t *verdict = &map_at(&verdicts, (uintptr_t)text)->number;

		if (!*verdict)
			*verdict = text && !regexec(&regex, text, 0, NULL, 0) ? 1 : -1;
		selection->in_scope[process->id] = *verdict > 0;
	}
	regfree(&regex);
	return NULL;
}

static bool passes_figures(const struct filter *filter, const struct selection *selection,
			   const struct process_row *process)
{
	return forest_end_ns(selection->forest, process) >= selection->from_ns &&
	       forest_start_ns(process) <= selection->to_ns &&
	       forest_wall_ns(selection->forest, process) >= filter->min_time_ns &&
	       (!filter->failed || process_failed(process));
}

struct error *filter_select(const struct filter *filter, const struct forest *forest,
			    struct selection *out)
{
	*out = (struct selection){
		.forest = forest,
		.in_scope = xcalloc(forest->process_count + 1, sizeof(bool)),
		.from_ns = filter->from_ns ?: INT64_MIN,
		.to_ns = filter->to_ns ?: INT64_MAX,
		.everything = filter_is_empty(filter),
	};
	memset(out->in_scope + 1, true, forest->process_count);
	if (out->everything) {
		out->count = forest->process_count;
		return NULL;
	}
	if (filter->tool)
		TRY(select_tool(filter->tool, out));
	if (filter->pid)
		TRY(keep_subtrees(filter->pid, out));
	if (filter->target)
		TRY(keep_target(filter->target, out));
	forest_for_each(process, forest)
		out->in_scope[process->id] &= passes_figures(filter, out, process);
	if (filter->match)
		TRY(keep_matches(filter->match, out));
	forest_for_each(process, forest)
		out->count += selection_has(out, process->id);
	return NULL;
}

void selection_deinit(struct selection *selection)
{
	free(TAKE_PTR(selection->in_scope));
}
