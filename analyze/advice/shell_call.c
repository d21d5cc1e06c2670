/* Advice of the kind `shell-call`: a variable of make runs the same command at each use. */
#include "analyze/advice/checks.h"
#include "analyze/load/slices.h"

/* It is lower than for other kinds, since the cure is one character. */
#define MIN_SHARE 0.02

/* The calls of $(shell) that one definition made. */
struct variable {
	uint32_t calls, repeats; /* a repeat runs a command that the same make has run before */
	uint32_t repeat_id; /* the first of those */
	bool varies; /* one make ran more than one command for it */
	int64_t repeated_ns; /* how long make waited for the repeats */
	double gain_ns;
};

struct calls {
	struct dict definitions; /* in the order of `variables` */
	VEC(struct variable) variables;
	struct dict commands; /* by variable, make and command */
	struct map makes; /* by variable and make */
	struct slices slices;
	double *running; /* by slice: how many steps ran */
};

static void calls_deinit(struct calls *calls)
{
	dict_deinit(&calls->definitions);
	vec_deinit(&calls->variables);
	dict_deinit(&calls->commands);
	map_deinit(&calls->makes);
	free(calls->running);
}

static void count_running_steps(const struct steps *steps, struct calls *calls)
{
	calls->slices = slices_of(steps->scope, MAX_SLICES);
	calls->running = xcalloc(calls->slices.count, sizeof(*calls->running));
	forest_for_each(process, steps->forest)
		if (steps->places[process->id].role == ROLE_STEP)
			slices_add(&calls->slices, calls->running,
				   steps_start_ns(steps, process->id),
				   steps_end_ns(steps, process->id), 1);
}

/* A call that runs alone holds the whole build up. Among other steps it costs only its share. */
static void add_repeat(const struct steps *steps, struct calls *calls, struct variable *variable,
		       uint32_t id)
{
	if (!calls->running)
		count_running_steps(steps, calls);

	int64_t middle_ns = (steps_start_ns(steps, id) + steps_end_ns(steps, id)) / 2;
	double running = calls->running[slice_at(&calls->slices, middle_ns)];

	if (!variable->repeats++)
		variable->repeat_id = id;
	variable->repeated_ns += steps_undelayed_ns(steps, id);
	variable->gain_ns += steps_undelayed_ns(steps, id) / MAX(running, 1);
}

static void add_call(const struct steps *steps, struct calls *calls, const struct process_row *call)
{
	const uint32_t definition[] = { call->origin_variable_id, call->origin_file_id,
					call->origin_line };
	uint32_t index = dict_at(&calls->definitions, definition, sizeof(definition))->index;
	const uint32_t command[] = { index, call->parent_id, call->command_id };

	if (index == calls->variables.count)
		vec_push(&calls->variables, (struct variable){});

	struct variable *variable = &calls->variables.items[index];

	variable->calls++;
	if (dict_at(&calls->commands, command, sizeof(command))->value.number++)
		add_repeat(steps, calls, variable, call->id);
	else if (map_at(&calls->makes, map_pair(index, call->parent_id))->number++)
		variable->varies = true;
}

static void report(struct review *review, const struct variable *variable)
{
	const struct forest *forest = review->forest;
	const struct process_row *call = &forest->processes[variable->repeat_id];
	const char *name = db_string(forest->db, call->origin_variable_id);
	const char *path = db_string(forest->db, call->origin_file_id);
	AUTO_FREE char *command = steps_command_name(review->steps, call->id);
	AUTO_FREE char *place = xasprintf("%s:%u", steps_short_path(review->steps, path),
					  call->origin_line);
	struct finding finding = { .gain_ns = variable->gain_ns, call->id };

	finding.message = xasprintf("%s, defined at %s, runs its $(shell) again at each use.", name,
				    place);
	finding.evidence = xasprintf(
		"It ran %s times, and make waited %s for the %s that repeated a command: %s.",
		format_count(variable->calls).text, format_duration(variable->repeated_ns).text,
		format_count(variable->repeats).text, command);
	finding.next_step =
		variable->varies ?
			xasprintf("Its command depends on the use. Keep each result that is needed "
				  "more than once in a variable assigned with :=, and use that in "
				  "place of %s.",
				  name) :
			xasprintf(
				"Unless its output changes during the build, assign %s with := at "
				"%s, so that make runs it once.",
				name, place);
	review_add(review, finding);
}

struct error *check_shell_call(struct review *review)
{
	AUTO(calls_deinit) struct calls calls = {};

	forest_for_each(process, review->forest)
		if (process->origin_variable_id && process->origin_file_id && process->command_id &&
		    selection_has(&review->steps->scope->selection, process->id))
			add_call(review->steps, &calls, process);
	vec_for_each(variable, &calls.variables)
		if (review_matters(review, variable->gain_ns, MIN_SHARE))
			report(review, variable);
	return db_lookup_error(review->forest->db);
}
