/* What the four programs share: options, notes on standard error, and exit statuses. */
#pragma once

#include <argp.h>

#include "base/error.h"

#define STACKPULSE_VERSION "0.1.0"
#define EXIT_USAGE 2

/* Call first. Sets up the character set, --version, and the exit status of a bad option. */
void program_init(int usage_status);

/* For a parser with no options. argp-standalone, which musl systems use, crashes on NULL there. */
extern const struct argp_option program_no_options[];

/* For an argp parser: if there is an error, prints it as a usage error and exits. */
void program_check_option(const struct argp_state *state, struct error *error);

/* Prints "PROGRAM: note" as one inert line on standard error. */
PRINTF_LIKE(1, 2) void program_note(const char *format, ...);

/* Prints the error and its remedy on standard error, and destroys it. */
void program_print_error(struct error *error);

/*
 * The end of a reader's main: prints the error, or a failure to write standard output, and
 * returns the exit status: 0, 1, or 2 for a usage error.
 */
int program_finish(struct error *error);
