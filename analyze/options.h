/*
 * The options that commands share. A report starts like this:
 *
 *	struct options options = options_parse(&own_argp, &own_input, OPTIONS_REPORT, argc, argv);
 *	AUTO_SCOPE struct scope *scope = NULL;
 *
 *	TRY(scope_open(options.path, &options.filter, FOREST_PATHS, &scope));
 */
#pragma once

#include "base/program.h"
#include "base/secrets/options.h"
#include "base/table.h"
#include "tree/weights.h"

enum option_groups {
	OPTIONS_OUTPUT = 1, /* --format and --limit */
	OPTIONS_FILTERS = 2, /* those of tree/filter.h */
	OPTIONS_DB = 4, /* one optional argument */
	OPTIONS_RULES = 8, /* --rules, for phases_create */
	OPTIONS_SECRETS = 16, /* --no-redact and its kin, for analyze/redaction.h */
	OPTIONS_REPORT = OPTIONS_OUTPUT | OPTIONS_FILTERS | OPTIONS_DB,
};

struct options {
	const char *path;
	const char *rules_path; /* or NULL */
	struct filter filter;
	struct redaction redaction;
	struct table_output output; /* its limit is UNKNOWN unless given: see options_output */
};

/*
 * Parses the groups along with the command's own options, whose parser, if any, gets `input` and
 * has the first pick of the arguments. Exits on bad usage and after --help.
 */
struct options options_parse(const struct argp *own, void *input, enum option_groups groups,
			     int argc, char **argv);

/* Without --limit, people get `default_limit` rows (0 for all), and programs get all. */
struct table_output options_output(const struct options *options, int64_t default_limit);

/* table_print with that output. */
void options_print(const struct options *options, const struct table *table, int64_t default_limit);

/* A line about the rows that follow: above a table for people, and otherwise a note. */
PRINTF_LIKE(2, 3) void options_heading(const struct options *options, const char *format, ...);

/* For an argp parser. Each returns the option's value, or prints a usage error and exits. */
int options_choice(const struct argp_state *state, const char *option, const char *value,
		   const char *const *names, size_t count);
double options_percent(const struct argp_state *state, const char *option, const char *value);

/* For --wall, --off-cpu and --code: sets *kind, unless another of them was given before. */
void options_weight_kind(const struct argp_state *state, enum weight_kind chosen,
			 enum weight_kind *kind);
