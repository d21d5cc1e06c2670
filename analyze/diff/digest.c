/* Gathering the changes of code, flags, variables, targets, files and tools. */
#include "analyze/diff/digest.h"

#include <inttypes.h>

#include "analyze/diff/flags.h"
#include "analyze/diff/tables.h"
#include "base/path.h"

static void add_settings(struct diff *diff, const struct changes *steps, enum setting setting,
			 struct digest *digest)
{
	AUTO_VEC step_group_vec groups = group_steps(diff, steps, setting);
	const char *kind = setting == SETTING_FLAGS ? "flag" : "variable";

	vec_for_each(group, &groups) {
		AUTO_FREE char *detail = xasprintf("in %s step%s", format_count(group->steps).text,
						   plural(group->steps));

		vec_push(&digest->rows,
			 (struct digest_row){
				 kind, group->change, dict_intern(&diff->strings, detail),
				 group->cost[OLD_SIDE], group->cost[NEW_SIDE],
				 .is_bystander = 2 * group->grown_steps <= group->steps });
	}
}

static void add_change(struct diff *diff, enum diff_by by, const struct change *change,
		       struct digest *digest)
{
	const char *cwd = diff->sides[NEW_SIDE].scope->run->cwd;
	struct digest_row row = { "tool",
				  change->tool,
				  NULL,
				  change->cost[OLD_SIDE],
				  change->cost[NEW_SIDE],
				  change->process_id };
	AUTO_FREE char *step = by == DIFF_BY_SOURCE ? change_name_step(change) : NULL;

	if (change->status != CHANGE_CHANGED)
		row.detail = change_status_names[change->status];
	if (by == DIFF_BY_CODE) {
		row.kind = change->kind;
		row.name = path_below(cwd, change->name);
		row.detail = change->summary;
	} else if (by == DIFF_BY_TARGET) {
		row.kind = "target";
		row.name = change->target;
	} else if (step) {
		row.kind = "file";
		row.name = path_below(cwd, step);
	}
	row.name = dict_intern(&diff->strings, row.name ?: "[unknown]");
	vec_push(&digest->rows, row);
}

/* A step that came or went is news only if it costs more than the least noise. */
static bool is_news(enum diff_by by, const struct change *row)
{
	if (by == DIFF_BY_CODE)
		return row->summary;
	return row->status >= CHANGE_CHANGED && imaxabs(change_excess(row)) > row->noise &&
	       !row->target_is_file;
}

static int compare_rows(const void *a, const void *b)
{
	const struct digest_row *left = a, *right = b;

	int by_size = COMPARE(imaxabs(right->new - right->old), imaxabs(left->new - left->old));

	if (by_size)
		return by_size;
	return strcmp(left->kind, right->kind) ?: strcmp(left->name, right->name);
}

struct error *digest_collect(struct diff *diff, struct digest *digest)
{
	digest->in_ns = diff->request->metric != METRIC_COUNTER;
	for (enum diff_by by = 0; by < DIFF_BY_TOTAL; by++) {
		AUTO_CHANGES struct changes changes = { by };

		if (!(DIGEST_KINDS & 1 << by) || !changes_fit_overview(diff, by))
			continue;
		TRY(changes_collect(diff, &changes));
		vec_for_each(row, &changes.rows)
			if (is_news(by, row))
				add_change(diff, by, row, digest);
		for (enum setting setting = 0; by == DIFF_BY_SOURCE && setting < SETTINGS;
		     setting++)
			add_settings(diff, &changes, setting, digest);
	}
	vec_sort(&digest->rows, compare_rows);
	return NULL;
}

struct table *digest_table(const struct digest *digest)
{
	struct table *table = table_create(NULL);

	changes_table_add_cost_columns(table, digest->in_ns);
	table_add_column(table, (struct column){ "kind", COLUMN_TEXT });
	table_add_column(table, (struct column){ "name", COLUMN_PATH });
	table_add_column(table, (struct column){ "detail", COLUMN_TEXT });
	table_add_column(table, (struct column){ "process_id", COLUMN_INTEGER, FOR_PROGRAMS });
	vec_for_each(row, &digest->rows) {
		table_int(table, row->old);
		table_int(table, row->new);
		table_int(table, row->new - row->old);
		table_text(table, row->kind);
		table_text(table, row->name);
		table_text(table, row->detail ?: "");
		table_int(table, row->process_id ?: UNKNOWN);
	}
	return table;
}
