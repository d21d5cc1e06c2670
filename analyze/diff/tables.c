/* The columns of a diff. */
#include "analyze/diff/tables.h"

#include "analyze/diff/flags.h"
#include "analyze/graph/sources.h"
#include "base/path.h"
#include "base/text.h"

static void add_cost_column(struct table *table, bool in_ns, const char *name, struct column column)
{
	AUTO_FREE char *full = xasprintf("%s_%s", name, in_ns ? "ns" : "events");

	column.name = full;
	column.type = in_ns ? COLUMN_DURATION : COLUMN_COUNT;
	column.title = column.title ?: name;
	table_add_column(table, column);
}

void changes_table_add_cost_columns(struct table *table, bool in_ns)
{
	add_cost_column(table, in_ns, "old", (struct column){});
	add_cost_column(table, in_ns, "new", (struct column){});
	add_cost_column(table, in_ns, "delta", (struct column){ .title = "change", .plus = true });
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
		{ "tool", COLUMN_TEXT, shown_if(!code && changes->by != DIFF_BY_TARGET) },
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
		{ "target", COLUMN_TEXT, shown_if(changes->by == DIFF_BY_TARGET) },
		{ "environment", COLUMN_TEXT, FOR_PROGRAMS },
		{ "step", COLUMN_PATH, steps ? FOR_PEOPLE : FOR_NOBODY },
		{ "flags", COLUMN_TEXT, steps && with_flags ? FOR_PEOPLE : FOR_NOBODY },
	};
	struct table *table = table_create(NULL);

	changes_table_add_cost_columns(table, changes->in_ns);
	add_cost_column(table, changes->in_ns, "noise",
			(struct column){ .audience = FOR_PROGRAMS });
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		table_add_column(table, columns[i]);
	add_cost_column(table, changes->in_ns, "expected",
			(struct column){ .audience = FOR_PROGRAMS });
	table_set_directory(table, diff->sides[NEW_SIDE].scope->run->cwd);
	return table;
}

char *change_name_step(const struct change *row)
{
	const char *subject = sources_subject(row->source, row->output);
	const char *name = path_base(subject ?: ""), *output = path_base(row->output ?: name);

	if (subject && strncmp(name, output, strcspn(name, ".") + 1))
		return xasprintf("%s (%s)", subject, output);
	return xstrdup(subject);
}

void changes_table_add(struct table *table, enum diff_by by, const struct change *row)
{
	const char *const texts[] = {
		change_status_names[row->status],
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
		row->target,
		row->environment,
	};
	AUTO_FREE char *flags = flags_describe(row);
	AUTO_FREE char *step = change_name_step(row);

	table_int(table, row->cost[OLD_SIDE]);
	table_int(table, row->cost[NEW_SIDE]);
	table_int(table, change_delta(row));
	table_int(table, row->noise);
	table_percent(table, change_delta(row), row->cost[OLD_SIDE]);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		table_text(table, texts[i]);
	table_text(table, step);
	table_printf(table, "%s%s%s", flags, *flags && row->environment ? "; " : "",
		     row->environment ?: "");
	table_int(table, row->expected);
}
