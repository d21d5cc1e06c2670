/* A diff with no --by: the totals, and what changed most in each kind of row. */
#include <inttypes.h>

#include "analyze/diff/tables.h"
#include "base/terminal.h"
#include "base/units.h"

#define DEFAULT_ROWS 5

struct overview {
	struct diff *diff;
	const struct options *options;
	size_t limit; /* of the rows in a section */
	struct table *for_programs; /* gathers all sections */
};

static void add_total(struct table *table, const char *name, const int64_t figures[SIDES],
		      struct figure (*format)(int64_t))
{
	bool both = known(figures[OLD_SIDE]) && known(figures[NEW_SIDE]);
	int64_t delta = both ? MAX(figures[NEW_SIDE], 0) - MAX(figures[OLD_SIDE], 0) : UNKNOWN;

	table_text(table, name);
	for_each_side(side)
		table_text(table, format(figures[side]).text);
	table_printf(table, "%s%s", delta > 0 ? "+" : "", delta ? format(delta).text : "0");
	table_percent(table, delta, figures[OLD_SIDE]);
}

static void print_totals(const struct diff *diff)
{
	static const struct column columns[] = {
		{ "", COLUMN_TEXT },
		{ "old", COLUMN_COUNT },
		{ "new", COLUMN_COUNT },
		{ "change", COLUMN_COUNT },
		{ "%", COLUMN_PERCENT, .plus = true },
		{},
	};
	const struct diff_side *old = &diff->sides[OLD_SIDE], *new = &diff->sides[NEW_SIDE];
	AUTO_TABLE struct table *table = table_create(columns);

	add_total(table, "CPU time",
		  (int64_t[]){ diff_side_sum(old, NULL), diff_side_sum(new, NULL) },
		  format_duration);
	if (new->scope->selection.everything)
		add_total(table, "wall time",
			  (int64_t[]){ old->scope->run->wall_ns, new->scope->run->wall_ns },
			  format_duration);
	add_total(table, "processes",
		  (int64_t[]){ old->scope->selection.count, new->scope->selection.count },
		  format_count);
	vec_for_each(counter, &new->counters.all) {
		const struct counter *before = counters_find(&old->counters, counter->name);

		add_total(table, counter->name,
			  (int64_t[]){ before ? diff_side_sum(old, before) : UNKNOWN,
				       diff_side_sum(new, counter) },
			  format_count);
	}
	table_print(table, &(struct table_output){});
}

/* Prints nothing if there are no rows. */
static void print_section(const struct overview *overview, const char *title, size_t rows,
			  const struct table *table)
{
	if (!rows)
		return;
	putchar('\n');
	if (rows > overview->limit)
		options_heading(overview->options, "%s (%zu of %s)", title, overview->limit,
				format_count(rows).text);
	else
		options_heading(overview->options, "%s", title);
	table_print(table, &(struct table_output){});
}

/* The rows whose status lies between the two. */
static void print_changes(const struct overview *overview, const struct changes *changes,
			  const char *title, enum change_status first, enum change_status last)
{
	AUTO_TABLE struct table *table = changes_table_create(overview->diff, changes, false);
	size_t rows = 0;

	vec_for_each(row, &changes->rows)
		if (row->status >= first && row->status <= last && rows++ < overview->limit)
			changes_table_add(table, changes->by, row);
	print_section(overview, title, rows, table);
}

/* The steps whose flags changed in the same way. */
struct flag_group {
	const char *flags;
	int64_t steps, delta;
};

static int compare_groups(const void *a, const void *b)
{
	const struct flag_group *left = a, *right = b;

	return COMPARE(imaxabs(right->delta), imaxabs(left->delta)) ?:
		       strcmp(left->flags, right->flags);
}

static void print_flags(const struct overview *overview, const struct changes *changes)
{
	const struct column columns[] = {
		{ "steps", COLUMN_COUNT },
		{ "change", changes->in_ns ? COLUMN_DURATION : COLUMN_COUNT, .plus = true },
		{ "flags", COLUMN_TEXT },
		{},
	};
	AUTO_TABLE struct table *table = table_create(columns);
	AUTO(dict_deinit) struct dict descriptions = {};
	AUTO_VEC VEC(struct flag_group) groups = {};

	vec_for_each(row, &changes->rows) {
		if (!row->flags_added && !row->flags_removed)
			continue;

		AUTO_FREE char *flags = change_describe_flags(row);
		const struct dict_entry *entry = dict_at_string(&descriptions, flags);

		vec_resize(&groups, descriptions.entries.count);
		groups.items[entry->index].flags = entry->key;
		groups.items[entry->index].steps++;
		groups.items[entry->index].delta += change_delta(row);
	}
	vec_sort(&groups, compare_groups);
	for (size_t i = 0; i < MIN(groups.count, overview->limit); i++) {
		table_int(table, groups.items[i].steps);
		table_int(table, groups.items[i].delta);
		table_text(table, groups.items[i].flags);
	}
	print_section(overview, "Changed flags", groups.count, table);
}

static void print_code(const struct overview *overview, const struct changes *changes)
{
	static const struct column columns[] = {
		{ "change", COLUMN_DURATION, .plus = true },
		{ "what", COLUMN_TEXT },
		{},
	};
	AUTO_TABLE struct table *table = table_create(columns);
	size_t rows = 0;

	vec_for_each(row, &changes->rows) {
		if (!row->summary || rows++ >= overview->limit)
			continue;
		table_int(table, change_delta(row));
		table_text(table, row->summary);
	}
	print_section(overview, "Changes beyond noise, in your code", rows, table);
}

static void print_for_people(const struct overview *overview, const struct changes *changes)
{
	AUTO_FREE char *title = xasprintf("Changes beyond noise, by %s",
					  diff_by_names[changes->by]);

	if (changes->by == DIFF_BY_TOTAL) {
		print_totals(overview->diff);
	} else if (changes->by == DIFF_BY_CODE) {
		print_code(overview, changes);
	} else if (changes->by == DIFF_BY_SOURCE) {
		print_changes(overview, changes, title, CHANGE_CHANGED, CHANGE_CHANGED);
		print_changes(overview, changes, "Steps added or removed", CHANGE_ADDED,
			      CHANGE_REMOVED);
		print_flags(overview, changes);
	} else {
		print_changes(overview, changes, title, CHANGE_CHANGED, CHANGE_REMOVED);
	}
}

static struct error *add_section(struct overview *overview, enum diff_by by)
{
	struct changes changes = { by };
	struct error *error = changes_collect(overview->diff, &changes);

	if (!error && overview->options->output.format == TABLE_TEXT) {
		print_for_people(overview, &changes);
	} else if (!error) {
		if (!overview->for_programs)
			overview->for_programs = changes_table_create(overview->diff, &changes,
								      false);
		for (size_t i = 0; i < MIN(changes.rows.count, overview->limit); i++)
			changes_table_add(overview->for_programs, by, &changes.rows.items[i]);
	}
	vec_deinit(&changes.rows);
	return error;
}

/* Whether the samples are in the same unit as the other rows. */
static bool samples_fit(const struct diff *diff)
{
	AUTO_ERROR struct error *unfit = diff_check_samples(diff);
	const struct diff_side *new = &diff->sides[NEW_SIDE];

	if (unfit && !new->counter)
		program_note("leaving out phases and functions: %s", unfit->message);
	return !unfit && !new->counter &&scope_samples_time(new->scope);
}

static bool code_fits(const struct diff *diff)
{
	AUTO_ERROR struct error *unfit = diff_check_code(diff);

	return !unfit && !diff->counter;
}

struct error *diff_print_overview(struct diff *diff, const struct options *options)
{
	struct table_output output = options_output(options, DEFAULT_ROWS);
	struct overview overview = { diff, options, output.limit ?: INT64_MAX };
	bool sampled = samples_fit(diff);
	struct error *error = add_section(&overview, DIFF_BY_TOTAL);

	for (enum diff_by by = 0; !error && by < DIFF_BY_TOTAL; by++)
		if (by == DIFF_BY_CODE ? code_fits(diff) : sampled || !diff_by_is_sampled(by))
			error = add_section(&overview, by);

	AUTO_TABLE struct table *table = overview.for_programs;

	if (table && !error)
		table_print(table, &(struct table_output){ output.format });
	return error;
}
