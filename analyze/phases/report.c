/* The table of compiler time by phase. */
#include "analyze/phases/report.h"

#include "analyze/phases/totals.h"
#include "tree/coverage.h"

static struct table *create_table(const struct scope *scope, enum phases_by by)
{
	const struct column columns[] = {
		{ "tool", COLUMN_TEXT },
		{ "phase", COLUMN_TEXT },
		{ "cpu_ns", COLUMN_DURATION, scope_samples_time(scope) ? FOR_ALL : FOR_PROGRAMS },
		{ "percent", COLUMN_PERCENT, .title = "share" },
		{ "samples", COLUMN_COUNT },
		by == PHASES_BY_SOURCE ? (struct column){ "source", COLUMN_PATH } :
					 (struct column){ "", COLUMN_BAR },
		{},
	};
	struct table *table = table_create(columns);

	table_set_directory(table, scope->run->cwd);
	return table;
}

/* Only for the tools in the report: what the others lack changes none of its rows. */
static void note_unsampled(const struct scope *scope, const struct phase_totals *totals)
{
	AUTO_VEC tool_total_vec tools = totals_by_tool(&scope->selection), compilers = {};
	AUTO_WEIGHTS struct weights weights = {};

	vec_resize(&weights.by_tool, (size_t)scope->forest->tool_count + 1);
	vec_for_each(row, &totals->rows)
		weights.by_tool.items[row->tool_id].weight += row->weight;
	vec_for_each(tool, &tools)
		if (weights_of_tool(&weights, tool->tool_id).weight)
			vec_push(&compilers, *tool);
	unsampled_note(scope, &compilers, &weights);
}

struct error *phases_table(struct scope *scope, struct phases *phases, enum phases_by by,
			   struct table **out)
{
	AUTO(source_index_deinit) struct source_index sources = {};
	AUTO(phase_totals_deinit) struct phase_totals totals = { scope->forest, phases };

	if (by == PHASES_BY_SOURCE) {
		source_index_init(&sources, scope->forest, false);
		totals.sources = &sources;
	}
	TRY(phase_totals_collect(scope, &totals));
	note_unsampled(scope, &totals);
	*out = create_table(scope, by);
	vec_for_each(row, &totals.rows) {
		table_text(*out, forest_tool_name(scope->forest, row->tool_id));
		table_text(*out, phases_name(phases, row->phase));
		table_int(*out, scope_samples_time(scope) ? row->weight : UNKNOWN);
		table_percent(*out, row->weight, row->group_weight);
		table_int(*out, row->samples);
		if (by == PHASES_BY_SOURCE)
			table_text(*out, source_index_name(&sources, row->source));
		else
			table_real(*out, (double)row->weight / MAX(row->group_weight, 1));
	}
	return NULL;
}
