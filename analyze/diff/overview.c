/* A diff with no --by: the totals, and what changed most in each kind of row. */
#include <inttypes.h>

#include "analyze/diff/flags.h"
#include "analyze/diff/tables.h"
#include "base/terminal.h"
#include "base/units.h"

#define DEFAULT_ROWS 5

struct overview {
	struct diff *diff;
	const struct options *options;
	const char *verdict;
	size_t limit; /* of the rows in a section */
	struct table *for_programs; /* gathers all sections */
};

static void add_total(struct table *table, const struct run_total *total)
{
	struct figure (*format)(int64_t) = total->in_ns ? format_duration : format_count;
	const int64_t *figures = total->figures;
	bool both = known(figures[OLD_SIDE]) && known(figures[NEW_SIDE]);
	int64_t delta = both ? MAX(figures[NEW_SIDE], 0) - MAX(figures[OLD_SIDE], 0) : UNKNOWN;

	table_text(table, total->name);
	for_each_side(side)
		table_text(table, format(figures[side]).text);
	table_printf(table, "%s%s", delta > 0 ? "+" : "", delta ? format(delta).text : "0");
	table_percent(table, delta, figures[OLD_SIDE]);
}

static void print_totals(const struct overview *overview)
{
	static const struct column columns[] = {
		{ "", COLUMN_TEXT },
		{ "old", COLUMN_COUNT },
		{ "new", COLUMN_COUNT },
		{ "change", COLUMN_COUNT },
		{ "%", COLUMN_PERCENT, .plus = true },
		{},
	};
	AUTO_TABLE struct table *table = table_create(columns);
	AUTO_VEC run_total_vec totals = changes_totals(overview->diff);

	vec_for_each(total, &totals)
		add_total(table, total);
	table_print(table, &(struct table_output){ overview->options->output.format });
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
	table_print(table, &(struct table_output){ overview->options->output.format });
}

/* The rows whose status lies between the two. */
static void print_changes(const struct overview *overview, const struct changes *changes,
			  const char *title, enum change_status first, enum change_status last)
{
	AUTO_TABLE struct table *table = changes_table_create(overview->diff, changes, false);
	size_t rows = 0;

	vec_for_each(row, &changes->rows)
		if (row->status >= first && row->status <= last && !row->target_is_file &&
		    rows++ < overview->limit)
			changes_table_add(table, changes->by, row);
	print_section(overview, title, rows, table);
}

static void print_settings(const struct overview *overview, const struct changes *changes,
			   enum setting setting)
{
	const char *name = setting == SETTING_FLAGS ? "flags" : "environment";
	AUTO_FREE char *title = xasprintf("Changed %s", name);
	const struct column columns[] = {
		{ "steps", COLUMN_COUNT },
		{ "change", changes->in_ns ? COLUMN_DURATION : COLUMN_COUNT, .plus = true },
		{ name, COLUMN_TEXT },
		{},
	};
	AUTO_TABLE struct table *table = table_create(columns);
	AUTO_VEC step_group_vec groups = group_steps(overview->diff, changes, setting);

	for (size_t i = 0; i < MIN(groups.count, overview->limit); i++) {
		table_int(table, groups.items[i].steps);
		table_int(table, groups.items[i].cost[NEW_SIDE] - groups.items[i].cost[OLD_SIDE]);
		table_text(table, groups.items[i].change);
	}
	print_section(overview, title, groups.count, table);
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
		print_totals(overview);
	} else if (changes->by == DIFF_BY_CODE) {
		print_code(overview, changes);
	} else if (changes->by == DIFF_BY_SOURCE) {
		print_changes(overview, changes, title, CHANGE_CHANGED, CHANGE_CHANGED);
		print_changes(overview, changes, "Steps added or removed", CHANGE_ADDED,
			      CHANGE_REMOVED);
		for (enum setting setting = 0; setting < SETTINGS; setting++)
			print_settings(overview, changes, setting);
	} else {
		print_changes(overview, changes, title, CHANGE_CHANGED, CHANGE_REMOVED);
	}
}

static struct error *add_section(struct overview *overview, enum diff_by by)
{
	AUTO_CHANGES struct changes changes = { by };

	TRY(changes_collect(overview->diff, &changes));
	if (table_format_is_for_people(overview->options->output.format)) {
		print_for_people(overview, &changes);
		return NULL;
	}
	if (by == DIFF_BY_TOTAL) {
		overview->for_programs = changes_table_create(overview->diff, &changes, false);
		changes.rows.items[0].summary = overview->verdict;
	}
	for (size_t i = 0; i < MIN(changes.rows.count, overview->limit); i++)
		changes_table_add(overview->for_programs, by, &changes.rows.items[i]);
	return NULL;
}

struct error *diff_print_overview(struct diff *diff, const char *verdict)
{
	struct table_output output = options_output(diff->options, DEFAULT_ROWS);
	struct overview overview = { diff, diff->options, verdict, output.limit ?: INT64_MAX };
	AUTO_ERROR struct error *unfit = diff_check_samples(diff);

	if (unfit && diff->request->metric == METRIC_CPU)
		program_note("leaving out phases and functions: %s", unfit->message);

	struct error *error = add_section(&overview, DIFF_BY_TOTAL);

	for (enum diff_by by = 0; !error && by < DIFF_BY_TOTAL; by++)
		if (changes_fit_overview(diff, by))
			error = add_section(&overview, by);

	AUTO_TABLE struct table *table = overview.for_programs;

	if (table && !error)
		table_print(table, &(struct table_output){ output.format });
	return error;
}
