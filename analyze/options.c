/* The options that commands share. */
#include "analyze/options.h"

#include "base/escape.h"
#include "base/markdown.h"
#include "base/units.h"

#define OPTIONS_CHILDREN 6

enum { OPTION_FORMAT = 0x2000, OPTION_LIMIT, OPTION_RULES };

static error_t parse_output(int key, char *value, struct argp_state *state)
{
	static const char *const formats[] = {
		[TABLE_TEXT] = "table",
		[TABLE_CSV] = "csv",
		[TABLE_JSON] = "json",
		[TABLE_MARKDOWN] = "markdown",
	};
	struct table_output *output = state->input;

	switch (key) {
	case OPTION_FORMAT:
		output->format = options_choice(state, "--format", value, formats,
						ARRAY_SIZE(formats));
		return 0;
	case OPTION_LIMIT:
		program_check_option(state,
				     parse_integer("--limit", value, 0, INT32_MAX, &output->limit));
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option output_options[] = {
	{ "format", OPTION_FORMAT, "FORMAT", .doc = "table (default), markdown, csv or json" },
	{ "limit", OPTION_LIMIT, "N", .doc = "print at most N rows; 0 prints all" },
	{},
};

static const struct argp output_argp = {
	.options = output_options,
	.parser = parse_output,
};

static error_t parse_rules(int key, char *value, struct argp_state *state)
{
	if (key != OPTION_RULES)
		return ARGP_ERR_UNKNOWN;
	*(const char **)state->input = value;
	return 0;
}

static const struct argp_option rules_options[] = {
	{ "rules", OPTION_RULES, "FILE", .doc = "your own rules that mark phases" },
	{},
};

static const struct argp rules_argp = {
	.options = rules_options,
	.parser = parse_rules,
};

static error_t parse_path(int key, char *value, struct argp_state *state)
{
	const char **path = state->input;

	if (key != ARGP_KEY_ARG || state->arg_num)
		return ARGP_ERR_UNKNOWN;
	*path = value;
	return 0;
}

static const struct argp path_argp = { program_no_options, .parser = parse_path,
				       .args_doc = "[DB]" };

/* The root parser's input is the array of its children's inputs. */
static error_t hand_out_inputs(int key, char *value, struct argp_state *state)
{
	void **inputs = state->input;

	(void)value;
	if (key != ARGP_KEY_INIT)
		return ARGP_ERR_UNKNOWN;
	for (size_t i = 0; i < OPTIONS_CHILDREN; i++)
		state->child_inputs[i] = inputs[i];
	return 0;
}

struct options options_parse(const struct argp *own, void *input, enum option_groups groups,
			     int argc, char **argv)
{
	static const struct argp absent = { program_no_options };
	struct argp command = *own;
	struct options options = { .path = DEFAULT_RECORDING, .output.limit = UNKNOWN };
	void *inputs[OPTIONS_CHILDREN] = { input,	    &options.rules_path, &options.filter,
					   &options.output, &options.redaction,	 &options.path };
	const struct argp_child children[OPTIONS_CHILDREN + 1] = {
		{ &command },
		{ groups & OPTIONS_RULES ? &rules_argp : &absent },
		groups & OPTIONS_FILTERS ? (struct argp_child){ &filter_argp, 0, "Filters:", 1 } :
					   (struct argp_child){ &absent },
		groups & OPTIONS_OUTPUT ? (struct argp_child){ &output_argp, 0, "Output:", 2 } :
					  (struct argp_child){ &absent },
		groups & OPTIONS_SECRETS ?
			(struct argp_child){ &redaction_argp, 0, "Secrets:", 3 } :
			(struct argp_child){ &absent },
		{ groups & OPTIONS_DB ? &path_argp : &absent },
	};
	const struct argp root = { program_no_options, .parser = hand_out_inputs,
				   .children = children };

	command.options = command.options ?: program_no_options;
	argp_parse(&root, argc, argv, 0, NULL, inputs);
	return options;
}

struct table_output options_output(const struct options *options, int64_t default_limit)
{
	struct table_output output = options->output;

	output.limit = known_or(output.limit,
				table_format_is_for_people(output.format) ? default_limit : 0);
	return output;
}

void options_print(const struct options *options, const struct table *table, int64_t default_limit)
{
	struct table_output output = options_output(options, default_limit);

	table_print(table, &output);
}

void options_heading(const struct options *options, const char *format, ...)
{
	AUTO_TEXT struct text shown = {};
	va_list args;

	va_start(args, format);
	AUTO_FREE char *heading = xvasprintf(format, args);
	va_end(args);
	if (options->output.format == TABLE_TEXT) {
		escape_terminal(&shown, heading);
	} else if (options->output.format == TABLE_MARKDOWN) {
		markdown_add_paragraph(&shown, heading);
	} else {
		program_note("%s", heading);
		return;
	}
	puts(text_string(&shown));
}

int options_choice(const struct argp_state *state, const char *option, const char *value,
		   const char *const *names, size_t count)
{
	int index = 0;

	program_check_option(state, parse_choice(option, value, names, count, &index));
	return index;
}

double options_percent(const struct argp_state *state, const char *option, const char *value)
{
	char *end;
	double percent = strtod(value, &end);

	if (end == value || end != value + strspn(value, "0123456789.") ||
	    (*end && strcmp(end, "%")))
		program_check_option(
			state, error_usage("%s takes a percentage such as 5 or 0.5%%, not '%s'",
					   option, value));
	return percent;
}

void options_weight_kind(const struct argp_state *state, enum weight_kind chosen,
			 enum weight_kind *kind)
{
	if (*kind != WEIGHT_SAMPLED && *kind != chosen)
		program_check_option(state, error_usage("--%s and --%s exclude each other",
							weight_words(MIN(*kind, chosen))->name,
							weight_words(MAX(*kind, chosen))->name));
	*kind = chosen;
}
