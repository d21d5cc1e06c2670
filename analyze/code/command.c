/* stackpulse-analyze code. */
#include "analyze/command.h"
#include "analyze/code/tables.h"
#include "analyze/options.h"
#include "base/units.h"
#include "schema/code_words.h"
#include "schema/read/tables.h"
#include "toolchain/tools.h"

#define DEFAULT_ROWS 25
#define DEFAULT_ROWS_OF_EACH 8

enum { OPTION_BY = 0x100, OPTION_HEADER };

struct request {
	enum frame_kind kind; /* 0 for the top of each */
	const char *header;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case OPTION_BY:
		request->kind = FIRST_CODE_KIND +
				options_choice(state, "--by", value,
					       code_kind_names + FIRST_CODE_KIND,
					       LAST_CODE_KIND + 1 - FIRST_CODE_KIND);
		return 0;
	case OPTION_HEADER:
		request->header = value;
		return 0;
	case ARGP_KEY_END:
		if (request->header && request->kind && request->kind != FRAME_HEADER)
			program_check_option(state,
					     error_usage("--header goes only with --by header"));
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.doc = "Show which of your code took the time: the headers, templates and functions that "
	       "were compiled, make's macros, and the functions and lines of Python, Perl and bash. "
	       "Only clang needs a flag, -ftime-trace.\v"
	       "Examples:\n"
	       "  stackpulse-analyze code\n"
	       "  stackpulse-analyze code --by template --match parser.cc\n"
	       "  stackpulse-analyze code --by line --match generate.py\n"
	       "  stackpulse-analyze code --header regex",
	.parser = parse_option,
	.options =
		(const struct argp_option[]){
			{ "by", OPTION_BY, "KEY",
			  .doc = "header, template, function, pass, macro, script or line; by "
				 "default, the top of each" },
			{ "header", OPTION_HEADER, "NAME",
			  .doc = "list the chains of includes that bring this header in" },
			{},
		},
};

/* The CPU time of the compilers in scope, and of all else that has readings. */
struct compiler_time {
	int64_t all_ns;
	bool has_compilers, has_scripts;
	int64_t unread_clang_ns; /* of those processes of clang that have no reading */
};

static struct compiler_time compiler_time(const struct code_costs *costs)
{
	const struct scope *scope = costs->scope;
	const struct forest *forest = scope->forest;
	AUTO_FREE bool *was_read = xcalloc(forest->process_count + 1, sizeof(*was_read));
	AUTO_FREE bool *compiles = xcalloc(forest->tool_count + 1, sizeof(*compiles));
	struct compiler_time time = {};

	vec_for_each(readings, &costs->weights.entries)
		was_read[readings->process_id] = true;
	vec_for_each(row, &costs->rows)
		time.has_scripts |= code_kind_is_interpreted(row->kind);
	for (uint32_t id = 1; id <= forest->tool_count; id++)
		compiles[id] = tool_kind(forest->tools[id]) == TOOL_COMPILER;
	forest_for_each(process, forest) {
		if (!selection_has(&scope->selection, process->id) ||
		    !(compiles[process->tool_id] || was_read[process->id]))
			continue;
		time.has_compilers |= compiles[process->tool_id];
		time.all_ns += MAX(process->cpu_ns, 0);
		if (!was_read[process->id] &&
		    string_equal(tool_family(db_string(scope->db, process->exe_id)), "clang"))
			time.unread_clang_ns += MAX(process->cpu_ns, 0);
	}
	return time;
}

/* Says what the rows leave out, and why. */
static struct error *note_gaps(const struct code_costs *costs, struct compiler_time time)
{
	AUTO_VEC note_row_vec notes = {};

	TRY(notes_load(costs->scope->db, &notes));
	vec_for_each(note, &notes)
		if (string_equal(note->kind, NOTE_PROBE))
			program_note("%s", note->message);
	if (time.unread_clang_ns > time.all_ns / 10)
		program_note("clang used %s that is not shown: add -ftime-trace to its flags",
			     format_duration(time.unread_clang_ns).text);
	return NULL;
}

static void print_coverage(const struct options *options, const struct code_costs *costs,
			   struct compiler_time time)
{
	const struct weights *weights = &costs->weights;
	const char *users = !time.has_scripts  ? "compilers" :
			    time.has_compilers ? "compilers and scripts" :
						 "scripts";
	AUTO_TEXT struct text line = {};

	text_printf(&line, "%s reading%s cover %s of the %s of CPU time that %s used",
		    format_count(weights->samples).text, plural(weights->samples),
		    format_duration(weights->total - costs->dropped_ns).text,
		    format_duration(time.all_ns).text, users);
	if (costs->dropped_readings)
		text_printf(&line, "; %s could not be followed",
			    format_count(costs->dropped_readings).text);
	options_heading(options, "%s.", line.items);
}

static void print_each_kind(const struct options *options, const struct code_costs *costs)
{
	struct table_output output = options_output(options, DEFAULT_ROWS_OF_EACH);
	bool apart = table_format_is_for_people(output.format);
	AUTO_TABLE struct table *all = code_table_create(FRAME_HEADER);

	for (enum frame_kind kind = FIRST_CODE_KIND; kind <= LAST_CODE_KIND; kind++) {
		AUTO_TABLE struct table *own = code_table_create(kind);

		code_table_add_kind(apart ? own : all, costs, kind, output.limit);
		if (table_row_count(own)) {
			putchar('\n');
			table_print(own, &(struct table_output){ output.format });
		}
	}
	if (!apart)
		table_print(all, &(struct table_output){ output.format });
}

static struct error *print_code(const struct options *options, const struct request *request,
				struct scope *scope)
{
	AUTO_CODE_COSTS struct code_costs costs = {};
	AUTO_TABLE struct table *table = NULL;

	TRY(code_costs_load(scope, &costs));

	struct compiler_time time = compiler_time(&costs);

	TRY(note_gaps(&costs, time));
	if (!costs.weights.samples)
		return weights_explain_none(scope, WEIGHT_CODE);
	if (request->header)
		TRY(code_chains_table(&costs, request->header, &table));
	else if (request->kind)
		code_table_add_kind(table = code_table_create(request->kind), &costs, request->kind,
				    0);
	print_coverage(options, &costs, time);
	if (table)
		options_print(options, table, DEFAULT_ROWS);
	else
		print_each_kind(options, &costs);
	return NULL;
}

static struct error *run(int argc, char **argv, int *status)
{
	struct request request = {};
	struct options options = options_parse(&argp, &request, OPTIONS_REPORT, argc, argv);
	AUTO_SCOPE struct scope *scope = NULL;

	(void)status;
	TRY(scope_open(options.path, &options.filter, FOREST_PATHS, &scope));
	return print_code(&options, &request, scope);
}

COMMAND(code, "code", "which of your headers, functions and scripts took the time", 25, run);
