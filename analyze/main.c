/* stackpulse-analyze: finds the command, and hands it the rest of the arguments. */
#include "analyze/command.h"
#include "base/program.h"
#include "base/suggest.h"
#include "base/text.h"

extern const struct command *const __start_commands[], *const __stop_commands[];

#define for_each_command(command)                                                                \
	for (const struct command *const *command = __start_commands; command < __stop_commands; \
	     command++)

static int compare_order(const void *a, const void *b)
{
	const struct command *left = a, *right = b;

	return COMPARE(left->order, right->order) ?: strcmp(left->name, right->name);
}

/* Puts the list of commands after the first paragraph of --help. */
static char *add_command_list(int key, const char *text, void *input)
{
	AUTO_VEC VEC(struct command) sorted = {};
	struct text help = {};

	(void)input;
	if (key != ARGP_KEY_HELP_PRE_DOC)
		return (char *)text;
	for_each_command(command)
		vec_push(&sorted, **command);
	vec_sort(&sorted, compare_order);
	text_printf(&help, "%s\n\nCommands:", text);
	vec_for_each(command, &sorted)
		text_printf(&help, "\n  %-14s %s", command->name, command->summary);
	return text_take(&help);
}

/* The input is where to store the place of the command's name in argv. */
static error_t stop_at_command(int key, char *value, struct argp_state *state)
{
	int *first = state->input;

	(void)value;
	if (key == ARGP_KEY_NO_ARGS)
		argp_state_help(state, stderr,
				ARGP_HELP_STD_HELP ^ ARGP_HELP_EXIT_OK ^ ARGP_HELP_EXIT_ERR);
	if (key != ARGP_KEY_ARGS)
		return ARGP_ERR_UNKNOWN;
	*first = state->next;
	return 0;
}

static const struct argp argp = {
	.options = program_no_options,
	.parser = stop_at_command,
	.help_filter = add_command_list,
	.args_doc = "COMMAND [OPTION...] [DB]",
	.doc = "Report on a recording that stackpulse-run made. DB defaults to run.db.\v"
	       "Examples:\n"
	       "  stackpulse-analyze advice                 what to fix first\n"
	       "  stackpulse-analyze profile --tool cc1plus where the compiler spent its time\n"
	       "  stackpulse-analyze diff old.db run.db     what got slower\n"
	       "  stackpulse-analyze COMMAND --help         a command's own options",
};

static struct error *run_command(int argc, char **argv, int *status)
{
	for_each_command(command) {
		if (strcmp((*command)->name, argv[0]))
			continue;

		AUTO_FREE char *name = xasprintf("%s %s", program_invocation_short_name, argv[0]);

		argv[0] = name;
		return (*command)->run(argc, argv, status);
	}

	struct error *error = error_usage("'%s' is not a command", argv[0]);
	struct suggestions near = { .wanted = argv[0] };

	for_each_command(command)
		suggest_consider(&near, (*command)->name);
	return suggest_remedy(&near, error_remedy(error, "--help lists the commands"));
}

int main(int argc, char **argv)
{
	int first = 0, status = EXIT_SUCCESS;

	program_init(EXIT_USAGE);
	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &first);
	return program_finish(run_command(argc - first, argv + first, &status)) ?: status;
}
