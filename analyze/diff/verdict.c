/* Judging the total against the limit and the noise, and wording the result. */
#include "analyze/diff/verdict.h"

#include <math.h>

/* What is named as having grown accounts for at least this share of the growth. */
#define MIN_CAUSE_SHARE 0.15
#define MAX_CAUSES 4
/* A smaller difference in the machine's speed is corrected without a word. */
#define MIN_TOLD_SPEED_PERCENT 3
#define ADVISED_BASELINES 5

static const char *const verdict_words[] = {
	[VERDICT_NONE] = "no verdict",
	[VERDICT_PASSED] = "passed",
	[VERDICT_INCONCLUSIVE] = "inconclusive",
	[VERDICT_FAILED] = "FAILED",
	[VERDICT_UNCHANGED] = "no change beyond noise",
	[VERDICT_FASTER] = "faster",
	[VERDICT_SLOWER] = "slower",
};

static struct figure format_cost(bool in_ns, int64_t cost)
{
	return in_ns ? format_duration(cost) : format_count(cost);
}

static double percent_of(int64_t part, int64_t whole)
{
	return part ? 100.0 * part / whole : 0;
}

/* A gate must not pass for want of figures. Returns NULL if there can be a verdict. */
static char *describe_obstacle(const struct diff *diff)
{
	for (int side = NEW_SIDE; side >= OLD_SIDE; side--) {
		const char *path = db_path(diff->sides[side].db);

		if (side == OLD_SIDE && diff_has_several_baselines(diff))
			return diff->comparable_baselines ?
				       NULL :
				       xasprintf("no baseline is comparable with %s",
						 db_path(diff->sides[NEW_SIDE].db));
		if (diff->conditions[side].flaw)
			return xasprintf("cannot judge by %s: %s", path,
					 diff->conditions[side].flaw);
		if (!known(diff->sides[side].total))
			return xasprintf("cannot judge by %s: it has no %s to compare; check that "
					 "the filters select some process",
					 path, diff_metric_name(diff));
	}
	return NULL;
}

static enum verdict_kind decide(const struct diff *diff, const struct change *total)
{
	double limit_percent = diff->request->limit_percent;
	int64_t excess = change_excess(total);

	if (isnan(limit_percent) && total->status != CHANGE_CHANGED)
		return VERDICT_UNCHANGED;
	if (isnan(limit_percent))
		return excess > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
	if (percent_of(excess, total->expected) <= limit_percent)
		return VERDICT_PASSED;
	if (diff_has_several_baselines(diff) && excess <= total->noise)
		return VERDICT_INCONCLUSIVE;
	return VERDICT_FAILED;
}

/* How much longer the same work took in the new run; negative on a faster machine. */
static double slowness_percent(const struct change *total)
{
	return percent_of(total->expected - total->cost[OLD_SIDE], total->cost[OLD_SIDE]);
}

static char *describe_total(const struct diff *diff, const struct changes *changes,
			    const struct change *total)
{
	struct text text = {};

	text_printf(&text, "%s went from %s to %s (%+.2f%%", diff_metric_name(diff),
		    format_cost(changes->in_ns, total->cost[OLD_SIDE]).text,
		    format_cost(changes->in_ns, total->cost[NEW_SIDE]).text,
		    percent_of(change_delta(total), total->cost[OLD_SIDE]));
	if (total->expected != total->cost[OLD_SIDE])
		text_printf(&text, ", or %+.2f%% at equal machine speed",
			    percent_of(change_excess(total), total->expected));
	text_add_char(&text, ')');
	if (!isnan(diff->request->limit_percent))
		text_printf(&text, ", and the limit is +%g%%", diff->request->limit_percent);
	return text_take(&text);
}

static void describe_noise(const struct diff *diff, const struct change *total,
			   struct verdict *verdict)
{
	double noise_percent = percent_of(total->noise, total->expected);
	size_t count = diff->comparable_baselines;

	if (count > 1)
		vec_push(&verdict->details,
			 xasprintf("The old figure is the mean of %zu baselines, and the noise is "
				   "%.1f%%.",
				   count, noise_percent));
	else
		vec_push(&verdict->details,
			 xasprintf("With one comparable baseline, a noise of %.1f%% is assumed.",
				   noise_percent));
	if (noise_percent > diff->request->limit_percent && verdict->kind != VERDICT_FAILED)
		vec_push(&verdict->details,
			 xasprintf("The noise is too large to judge a change as small as the "
				   "limit.%s",
				   count < ADVISED_BASELINES ? " More baselines would narrow it." :
							       ""));
	if (fabs(slowness_percent(total)) >= MIN_TOLD_SPEED_PERCENT)
		vec_push(&verdict->details,
			 xasprintf("%s took %.1f%% %s time than before, which is "
				   "put down to the machine.",
				   diff->yardstick == YARDSTICK_COMPILES ?
					   "Unchanged compiles" :
					   "The compiler's driver, whose work is fixed,",
				   fabs(slowness_percent(total)),
				   slowness_percent(total) > 0 ? "more" : "less"));
}

struct error *verdict_reach(struct diff *diff, struct verdict *verdict)
{
	AUTO_CHANGES struct changes changes = { DIFF_BY_TOTAL };

	verdict->headline = describe_obstacle(diff);
	if (!verdict->headline) {
		TRY(changes_collect(diff, &changes));

		const struct change *total = changes.rows.items;

		verdict->kind = decide(diff, total);
		verdict->headline = describe_total(diff, &changes, total);
		verdict->growth = change_excess(total);
		if (diff_has_several_baselines(diff))
			describe_noise(diff, total, verdict);
	}
	verdict->word = verdict_words[verdict->kind];
	vec_for_each(remark, &diff->remarks)
		vec_push(&verdict->details, xasprintf("%s.", *remark));
	return NULL;
}

/* The row of that kind that grew most, if that is enough to name it. */
static const struct digest_row *find_cause(const struct digest *digest, const char *kind,
					   int64_t growth)
{
	vec_for_each(row, &digest->rows)
		if (!strcmp(row->kind, kind) && !row->is_bystander &&
		    row->new - row->old >= MIN_CAUSE_SHARE *growth)
			return row;
	return NULL;
}

void verdict_explain(struct verdict *verdict, const struct digest *digest)
{
	static const char *const kinds[] = { "flag",	 "variable", "header", "template",
					     "function", "target",   "file",   "tool" };
	AUTO_TEXT struct text text = {};
	int causes = 0;

	if (!verdict_is_growth(verdict))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(kinds) && causes < MAX_CAUSES; i++) {
		const struct digest_row *row = find_cause(digest, kinds[i], verdict->growth);

		/* A tool says least, so it is named only when nothing else is. */
		if (!row || (causes && !strcmp(row->kind, "tool")))
			continue;
		text_printf(&text, "%s%s %s (+%s)", causes++ ? ", " : "What grew most: ", row->kind,
			    row->name, format_cost(digest->in_ns, row->new - row->old).text);
	}
	if (!causes)
		return;
	vec_splice(&verdict->details, 0, 0, 1);
	verdict->details.items[0] = xasprintf("%s.", text.items);
}

void verdict_note(const struct verdict *verdict)
{
	program_note("%s: %s", verdict->word, verdict->headline);
	vec_for_each(detail, &verdict->details)
		program_note("%s", *detail);
}

int verdict_exit_status(const struct verdict *verdict)
{
	if (verdict->kind == VERDICT_NONE)
		return EXIT_FAILURE;
	return verdict->kind == VERDICT_FAILED ? EXIT_GATE_FAILED : EXIT_SUCCESS;
}

void verdict_deinit(struct verdict *verdict)
{
	free(verdict->headline);
	string_vec_deinit(&verdict->details);
}
