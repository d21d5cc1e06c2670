/* The heading of a profile. */
#include "analyze/profile/heading.h"

#include "base/units.h"

static void add_unsampled(struct text *line, const struct scope *scope,
			  const struct weights *weights)
{
	AUTO_VEC tool_total_vec totals = totals_by_tool(&scope->selection);
	AUTO_UNSAMPLED struct unsampled unsampled = unsampled_find(scope, &totals, weights);

	if (!unsampled.all.unsampled_ns)
		return;
	text_add(line, "; not sampled: ");
	unsampled_describe(line, scope, &unsampled);
}

static void print_amount(const struct options *options, const struct scope *scope,
			 const struct weights *weights)
{
	const struct weight_words *words = weight_words(weights->kind);
	AUTO_TEXT struct text line = {};

	if (weights->in_ns)
		text_printf(&line, "%s %s", format_duration(weights->total).text, words->amount);
	else
		text_printf(&line, "%s %s", format_count(weights->total).text, scope->run->event);
	text_printf(&line, " in %s %s%s", format_count(weights->samples).text, words->noun,
		    plural(weights->samples));
	if (weights->kind == WEIGHT_SAMPLED)
		add_unsampled(&line, scope, weights);
	options_heading(options, "%s", line.items);
}

static void add_stack_share(struct text *line, const struct coverage *coverage, enum stack_end end,
			    const char *what)
{
	if (!coverage->samples_by_end[end])
		return;

	double percent = 100.0 * coverage->samples_by_end[end] / coverage_user_stacks(coverage);

	text_printf(line, "%s%s%.1f%% %s", line->count ? ", " : "", percent < 0.1 ? "<" : "",
		    MAX(percent, 0.1), what);
}

void heading_print(const struct options *options, const struct scope *scope,
		   const struct weights *weights)
{
	struct coverage coverage = coverage_of(&scope->selection, weights);
	AUTO_TEXT struct text words = {}, flaws = {};

	print_amount(options, scope, weights);
	if (weights->kind == WEIGHT_SAMPLED || weights->kind == WEIGHT_WALL) {
		coverage_describe(&words, &coverage, scope->run, NULL);
		options_heading(options, "coverage: %s", text_string(&words));
	}
	add_stack_share(&flaws, &coverage, STACK_TRUNCATED,
			"cut short and under " TRUNCATED_MARKER);
	add_stack_share(&flaws, &coverage, STACK_FAILED, "not unwound to their root");
	if (flaws.count)
		options_heading(options, "stacks: %s", flaws.items);
	if (options->output.format == TABLE_TEXT)
		putchar('\n');
}
