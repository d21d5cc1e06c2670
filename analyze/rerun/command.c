/* stackpulse-analyze rerun. */
#include "analyze/command.h"

#include "analyze/graph/failures.h"
#include "analyze/options.h"
#include "analyze/redaction.h"
#include "analyze/rerun/script.h"

#define LISTED_COMMANDS 5

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	(void)value;
	if (key != ARGP_KEY_INIT)
		return ARGP_ERR_UNKNOWN;
	state->child_inputs[0] = state->input;
	return 0;
}

static const struct argp argp = {
	.parser = parse_option,
	.children = (const struct argp_child[]){ { &redaction_on_request_argp, 0, "Secrets:", 3 },
						 {} },
	.doc = "Print a shell script that runs one command again, with its directory, arguments, "
	       "variables and response files. By default that is the command which failed the "
	       "build; --pid or another filter chooses a different one. Nothing is run.\v"
	       "Examples:\n"
	       "  stackpulse-analyze rerun >again.sh\n"
	       "  stackpulse-analyze rerun --pid 4242 | sh\n"
	       "  stackpulse-analyze rerun --tool gcc --match parser.c",
};

/* "4242 (gcc a.c at 1.20 s), 4250 (gcc b.c at 1.31 s) and 7 more". */
static char *list_commands(const struct steps *steps, const uint32_t *ids, size_t count)
{
	struct text list = {};

	for (size_t i = 0; i < MIN(count, LISTED_COMMANDS); i++) {
		AUTO_FREE char *name = steps_name(steps, ids[i]);

		text_printf(&list, "%s%u (%s at %s)", i ? ", " : "",
			    steps->forest->processes[ids[i]].pid, name,
			    format_duration(steps_start_ns(steps, ids[i])).text);
	}
	if (count > LISTED_COMMANDS)
		text_printf(&list, " and %s more",
			    format_count((int64_t)count - LISTED_COMMANDS).text);
	return text_take(&list);
}

static struct error *find_failed(const struct steps *steps, u32_vec *ids)
{
	AUTO_FAILURES struct failures failures = {};

	TRY(failures_find(steps, &failures));
	vec_for_each(failure, &failures.list)
		if (selection_has(&steps->scope->selection, failure->process_id))
			vec_push(ids, failure->process_id);
	return NULL;
}

/* The selected processes that are below no other. With a pid, only those that had it. */
static void find_outermost(const struct scope *scope, int64_t pid, u32_vec *ids)
{
	AUTO_FREE bool *covered = xcalloc(scope->forest->process_count + 1, sizeof(*covered));

	forest_for_each(process, scope->forest) {
		bool chosen = !covered[process->parent_id] && (!pid || process->pid == pid) &&
			      selection_has(&scope->selection, process->id);

		covered[process->id] = chosen || covered[process->parent_id];
		if (chosen)
			vec_push(ids, process->id);
	}
}

static struct error *no_failure(const struct scope *scope)
{
	const char *reason = string_equal(scope->run->state, "complete") ?
				     "did not fail" :
				     "was not seen to its end";

	return error_remedy(error_new("the command in %s %s", db_path(scope->db), reason),
			    "choose a process with --pid; stackpulse-tree lists them");
}

static struct error *choose_by_filter(const struct steps *steps, const struct filter *filter,
				      uint32_t *id)
{
	AUTO_VEC u32_vec ids = {};

	find_outermost(steps->scope, filter->pid, &ids);
	if (!ids.count)
		return error_new("no process in %s passes the filters", db_path(steps->scope->db));
	*id = ids.items[0];
	if (ids.count == 1)
		return NULL;

	AUTO_FREE char *list = list_commands(steps, ids.items, ids.count);

	return error_remedy(error_new("several processes pass the filters: %s", list),
			    filter->pid ?
				    "the pid was used again: add --tool, --match, --from or --to" :
				    "choose one with --pid");
}

static struct error *choose(const struct scope *scope, const struct filter *filter, uint32_t *id)
{
	AUTO_STEPS struct steps steps;
	AUTO_VEC u32_vec failed = {};

	steps_init(&steps, scope);
	if (!filter->pid)
		TRY(find_failed(&steps, &failed));
	if (!failed.count)
		return filter_is_empty(filter) ? no_failure(scope) :
						 choose_by_filter(&steps, filter, id);
	*id = failed.items[0];
	if (failed.count > 1) {
		AUTO_FREE char *list = list_commands(&steps, failed.items + 1, failed.count - 1);

		program_note("this is the first command that failed; for another, give --pid: %s",
			     list);
	}
	return NULL;
}

static struct error *run(int argc, char **argv, int *status)
{
	struct redaction redaction = {};
	struct options options = options_parse(&argp, &redaction, OPTIONS_FILTERS | OPTIONS_DB,
					       argc, argv);
	AUTO_SCOPE struct scope *scope = NULL;
	AUTO_TEXT struct text script = {};
	uint32_t id = 0;

	(void)status;
	redaction.choice = redaction.choice ?: REDACTION_OFF;
	TRY(redaction_open_scope(&redaction, options.path, &options.filter,
				 FAILURES_FOREST_PARTS | RERUN_FOREST_PARTS, &scope));
	TRY(choose(scope, &options.filter, &id));

	AUTO_RERUN struct rerun *rerun = rerun_create(scope);

	TRY(rerun_script(rerun, id, &script));
	fputs(script.items, stdout);
	return NULL;
}

COMMAND(rerun, "rerun", "a script that runs the failed command, or any other, again", 85, run);
