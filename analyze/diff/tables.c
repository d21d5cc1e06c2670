/* The columns of a diff. */
#include "analyze/diff/tables.h"

#include "analyze/graph/sources.h"
#include "base/path.h"
#include "base/text.h"

static const char *const status_names[] = {
	[CHANGE_SAME] = "same",	  [CHANGE_NOISE] = "noise",	[CHANGE_CHANGED] = "changed",
	[CHANGE_ADDED] = "added", [CHANGE_REMOVED] = "removed",
};

static void add_cost_column(struct table *table, const struct changes *changes, const char *name,
			    struct column column)
{
	AUTO_FREE char *full = xasprintf("%s_%s", name, changes->in_ns ? "ns" : "events");

	column.name = full;
	column.type = changes->in_ns ? COLUMN_DURATION : COLUMN_COUNT;
	column.title = column.title ?: name;
	table_add_column(table, column);
}

static enum column_audience shown_if(bool shown)
{
	return shown ? FOR_ALL : FOR_PROGRAMS;
}

struct table *changes_table_create(const struct diff *diff, const struct changes *changes,
				   bool with_flags)
{
	bool steps = changes->by == DIFF_BY_SOURCE, code = changes->by == DIFF_BY_CODE;
	const struct column columns[] = {
		{ "delta_percent", COLUMN_PERCENT, .title = "%", .plus = true },
		{ "status", COLUMN_TEXT },
		{ "by", COLUMN_TEXT, FOR_PROGRAMS },
		{ "tool", COLUMN_TEXT, shown_if(!code) },
		{ "phase", COLUMN_TEXT, shown_if(changes->by == DIFF_BY_PHASE) },
		{ "function", COLUMN_TEXT, shown_if(changes->by == DIFF_BY_FUNCTION) },
		{ "module", COLUMN_TEXT, FOR_PROGRAMS },
		{ "source", COLUMN_PATH, FOR_PROGRAMS },
		{ "output", COLUMN_PATH, FOR_PROGRAMS },
		{ "flags_removed", COLUMN_TEXT, FOR_PROGRAMS },
		{ "flags_added", COLUMN_TEXT, FOR_PROGRAMS },
		{ "kind", COLUMN_TEXT, shown_if(code) },
		{ "name", COLUMN_PATH, shown_if(code) },
		{ "summary", COLUMN_TEXT, FOR_PROGRAMS },
		{ "step", COLUMN_PATH, steps ? FOR_PEOPLE : FOR_NOBODY },
		{ "flags", COLUMN_TEXT, steps && with_flags ? FOR_PEOPLE : FOR_NOBODY },
	};
	struct table *table = table_create(NULL);

	add_cost_column(table, changes, "old", (struct column){});
	add_cost_column(table, changes, "new", (struct column){});
	add_cost_column(table, changes, "delta",
			(struct column){ .title = "change", .plus = true });
	add_cost_column(table, changes, "noise", (struct column){ .audience = FOR_PROGRAMS });
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		table_add_column(table, columns[i]);
	table_set_directory(table, diff->sides[NEW_SIDE].scope->run->cwd);
	return table;
}

char *change_describe_flags(const struct change *row)
{
	if (row->flags_removed && row->flags_added)
		return xasprintf("%s -> %s", row->flags_removed, row->flags_added);
	if (row->flags_removed)
		return xasprintf("removed %s", row->flags_removed);
	return row->flags_added ? xasprintf("added %s", row->flags_added) : xstrdup("");
}

/* One source may be compiled into several outputs, so an output of another name is shown too. */
static void add_step_name(struct table *table, const struct change *row)
{
	const char *subject = sources_subject(row->source, row->output);
	const char *name = path_base(subject ?: ""), *output = path_base(row->output ?: name);

	if (subject && strncmp(name, output, strcspn(name, ".") + 1))
		table_printf(table, "%s (%s)", subject, output);
	else
		table_text(table, subject);
}

void changes_table_add(struct table *table, enum diff_by by, const struct change *row)
{
	const char *const texts[] = {
		status_names[row->status],
		diff_by_names[by],
		row->tool,
		row->phase,
		row->function,
		row->module,
		row->source,
		row->output,
		row->flags_removed,
		row->flags_added,
		row->kind,
		row->name,
		row->summary,
	};
	AUTO_FREE char *flags = change_describe_flags(row);

	table_int(table, row->cost[OLD_SIDE]);
	table_int(table, row->cost[NEW_SIDE]);
	table_int(table, change_delta(row));
	table_int(table, row->noise);
	table_percent(table, change_delta(row), row->cost[OLD_SIDE]);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		table_text(table, texts[i]);
	add_step_name(table, row);
	table_text(table, flags);
}
