/* What the four programs share. */
#include "base/program.h"

#include <locale.h>

#include "base/escape.h"

/* glibc leaks memory over a list that is really empty. */
const struct argp_option program_no_options[] = { { "", .flags = OPTION_DOC | OPTION_HIDDEN }, {} };

static void print_version(FILE *out, struct argp_state *state)
{
	(void)state;
	fprintf(out, "%s " STACKPULSE_VERSION "\n", program_invocation_short_name);
}

void program_init(int usage_status)
{
	/* Only the character set: numbers are read by scripts, and keep their decimal point. */
	setlocale(LC_CTYPE, "");
	argp_program_version_hook = print_version;
	argp_err_exit_status = usage_status;
}

void program_check_option(const struct argp_state *state, struct error *error)
{
	if (!error)
		return;
	program_print_error(error);
	argp_state_help(state, stderr, ARGP_HELP_STD_ERR);
}

static void print_line(const char *prefix, const char *string)
{
	AUTO_TEXT struct text line = {};

	escape_terminal(&line, string);
	fprintf(stderr, "%s: %s\n", prefix, text_string(&line));
}

void program_note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *note = xvasprintf(format, args);
	va_end(args);
	print_line(program_invocation_short_name, note);
}

void program_print_error(struct error *error)
{
	print_line(program_invocation_short_name, error->message);
	if (error->remedy)
		print_line("  hint", error->remedy);
	error_destroy(error);
}

int program_finish(struct error *error)
{
	if ((fflush(stdout) || ferror(stdout)) && !error)
		error = error_from_errno("cannot write to standard output");
	if (!error)
		return EXIT_SUCCESS;

	int status = error->usage ? EXIT_USAGE : EXIT_FAILURE;

	program_print_error(error);
	return status;
}
