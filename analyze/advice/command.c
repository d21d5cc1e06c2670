/* stackpulse-analyze advice. */
#include "analyze/command.h"
#include "analyze/advice/advice.h"
#include "analyze/options.h"
#include "base/escape.h"
#include "base/terminal.h"
#include "base/units.h"

#define INDENT 3
#define MAX_COLUMNS 100

enum { OPTION_BUDGET = 0x100 };

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	if (key != OPTION_BUDGET)
		return ARGP_ERR_UNKNOWN;
	program_check_option(state, parse_size("--budget", value, state->input));
	return 0;
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "budget", OPTION_BUDGET, "SIZE",
			  .doc = "the memory that the build may use (default: what it could)" },
			{},
		},
	.parser = parse_option,
	.doc = "What to fix first, ranked by an estimate of the wall time at stake. The kinds are "
	       "failed, stuck, throttled, serial, needless-order, long-pole, oversubscribed, "
	       "repeated, rebuild, cache, shell-call, spawn-storm, idle, memory, header, template, "
	       "function and flag. A healthy build gets no advice.\v"
	       "Examples:\n"
	       "  stackpulse-analyze advice\n"
	       "  stackpulse-analyze advice --budget 4G --format json",
};

/* Indents the text, and on a terminal breaks it between words. */
static void print_paragraph(const struct terminal *terminal, const char *label, const char *string)
{
	size_t limit = terminal->columns ? MIN(terminal->columns, MAX_COLUMNS) : SIZE_MAX;
	size_t column = printf("%*s%s", INDENT, "", label);
	AUTO_TEXT struct text escaped = {};

	escape_terminal(&escaped, string);
	for (char *rest = escaped.items, *word; (word = strsep(&rest, " "));) {
		size_t width = terminal_width(word);

		if (word != escaped.items)
			column = column + 1 + width >= limit ? printf("\n%*s", INDENT, "") - 1 :
							       (int)column + printf(" ");
		fputs(word, stdout);
		column += width;
	}
}

/* A command is never broken, since it must survive being pasted. */
static void print_finding(const struct terminal *terminal, const struct finding *finding)
{
	AUTO_TEXT struct text command = {};

	print_paragraph(terminal, "", finding->message);
	putchar('\n');
	print_paragraph(terminal, "", finding->evidence);
	putchar('\n');
	print_paragraph(terminal, "Next: ", finding->next_step);
	if (finding->command) {
		escape_terminal(&command, finding->command);
		if (terminal->columns)
			printf("\n%*s", 2 * INDENT - 1, "");
		printf(" %s", text_string(&command));
	}
	putchar('\n');
}

static void note_other_work(int64_t wall_ns, int64_t baseline_ns)
{
	if (wall_ns - baseline_ns > MAX(wall_ns / 5, NS_PER_S))
		program_note(
			"other work or the recorder slowed the build: it took %s, but would take "
			"an estimated %s on its own, which is what the advice assumes",
			format_duration(wall_ns).text, format_duration(baseline_ns).text);
}

static void print_for_people(const struct advice *advice, size_t limit)
{
	struct terminal terminal = terminal_of(stdout);
	size_t count = 0;

	if (!advice->findings.count)
		puts("No advice: nothing stands out in how this build ran.");
	vec_for_each(finding, &advice->findings) {
		if (limit && count == limit) {
			program_note("%zu more: --limit 0 shows all",
				     advice->findings.count - count);
			break;
		}
		printf("%s%s%zu. %s%s: an estimated %s at stake\n", count ? "\n" : "",
		       terminal_style(&terminal, STYLE_BOLD), count + 1, finding->kind,
		       terminal_style(&terminal, STYLE_PLAIN),
		       format_duration(finding->gain_ns).text);
		print_finding(&terminal, finding);
		count++;
	}
}

static struct error *run(int argc, char **argv, int *status)
{
	int64_t budget_bytes = UNKNOWN;
	struct options options = options_parse(&argp, &budget_bytes, OPTIONS_REPORT, argc, argv);
	AUTO_SCOPE struct scope *scope = NULL;
	AUTO_GRAPH struct graph *graph = NULL;
	AUTO_ADVICE struct advice advice = {};

	(void)status;
	TRY(scope_open(options.path, &options.filter, ADVICE_FOREST_PARTS, &scope));
	TRY(graph_create(scope, &graph));
	TRY(advice_find(graph, budget_bytes, &advice));
	if (options.output.format == TABLE_TEXT) {
		note_other_work(scope->forest->end_ns, advice.baseline_ns);
		print_for_people(&advice, options_output(&options, 0).limit);
	} else {
		AUTO_TABLE struct table *table = advice_rows(&advice);

		options_print(&options, table, 0);
	}
	if (advice.note)
		program_note("%s", advice.note);
	return NULL;
}

COMMAND(advice, "advice", "what to fix first, ranked by the seconds at stake", 80, run);
