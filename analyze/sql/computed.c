/* Filling the views of phases, steps and targets from the analyses behind their reports. */
#include "analyze/sql/computed.h"

#include "analyze/phases/totals.h"
#include "analyze/targets/targets.h"

struct view_filler {
	struct db *db;
	const char *rules_path;
	sqlite3_stmt *insert;
	int column; /* the last that was given a value */
};

struct error *scratch_failure(sqlite3 *sqlite)
{
	return error_remedy(error_new("cannot fill a temporary table: %s", sqlite3_errmsg(sqlite)),
			    "set SQLITE_TMPDIR to a writable directory with room");
}

struct error *scratch_prepare_insert(sqlite3 *sqlite, const char *table, const char *columns,
				     sqlite3_stmt **insert)
{
	AUTO_FREE char *create = xasprintf("CREATE TEMP TABLE IF NOT EXISTS %s (%s)", table,
					   columns);
	AUTO_TEXT struct text sql = {};

	text_printf(&sql, "INSERT INTO temp.%s VALUES (?", table);
	for (const char *comma = columns; (comma = strchr(comma, ',')); comma++)
		text_add(&sql, ", ?");
	text_add(&sql, ")");
	if (sqlite3_exec(sqlite, create, NULL, NULL, NULL) ||
	    sqlite3_prepare_v2(sqlite, sql.items, -1, insert, NULL))
		return scratch_failure(sqlite);
	return NULL;
}

struct error *scratch_insert(sqlite3_stmt *insert)
{
	sqlite3_step(insert);
	return sqlite3_reset(insert) ? scratch_failure(sqlite3_db_handle(insert)) : NULL;
}

/* The text must last until end_row. */
static void add_text(struct view_filler *filler, const char *text)
{
	sqlite3_bind_text(filler->insert, ++filler->column, text, -1, NULL);
}

static void add_number(struct view_filler *filler, int64_t number)
{
	if (known(number))
		sqlite3_bind_int64(filler->insert, ++filler->column, number);
	else
		sqlite3_bind_null(filler->insert, ++filler->column);
}

static struct error *end_row(struct view_filler *filler)
{
	filler->column = 0;
	return scratch_insert(filler->insert);
}

static struct error *fill_phases(struct view_filler *filler)
{
	AUTO_SCOPE struct scope *scope = NULL;
	AUTO_PHASES struct phases *phases = NULL;
	AUTO(source_index_deinit) struct source_index sources = {};
	AUTO(phase_totals_deinit) struct phase_totals totals = {};

	TRY(scope_over(filler->db, &(struct filter){}, FOREST_PATHS, &scope));
	TRY(phases_create(scope, filler->rules_path, &phases));
	source_index_init(&sources, scope->forest, false);
	totals = (struct phase_totals){ scope->forest, phases, &sources };
	TRY(phase_totals_collect(scope, &totals));
	vec_for_each(row, &totals.rows) {
		add_text(filler, scope->forest->tools[row->tool_id]);
		add_text(filler, source_index_name(&sources, row->source));
		add_text(filler, phases_name(phases, row->phase));
		add_number(filler, scope_samples_time(scope) ? row->weight : UNKNOWN);
		add_number(filler, row->samples);
		TRY(end_row(filler));
	}
	return NULL;
}

static struct error *add_step(struct view_filler *filler, const struct steps *steps, uint32_t id)
{
	const struct step_total total = steps_total(steps, id);
	const struct process_row *first = &steps->forest->processes[id];
	const struct process_row *longest = &steps->forest->processes[total.main_id];
	AUTO_FREE char *name = steps_name(steps, total.main_id);

	add_number(filler, total.main_id);
	add_number(filler, longest->pid);
	add_text(filler, name);
	add_text(filler, steps_target(steps, id));
	add_text(filler, db_string(filler->db, first->rule_id));
	add_text(filler, steps_tool(steps, total.main_id));
	add_text(filler, steps_subject(steps, total.main_id));
	add_text(filler, db_cmdline(filler->db, longest->command_id));
	add_text(filler, db_string(filler->db, longest->origin_file_id));
	add_number(filler, longest->origin_line ?: UNKNOWN);
	add_number(filler, total.start_ns);
	add_number(filler, total.end_ns);
	add_number(filler, total.end_ns - total.start_ns);
	add_number(filler, total.cpu_ns);
	add_number(filler, total.max_rss_bytes);
	add_number(filler, total.processes);
	add_text(filler, cache_result_name(total.cache));
	return end_row(filler);
}

static struct error *fill_steps(struct view_filler *filler)
{
	AUTO_SCOPE struct scope *scope = NULL;
	AUTO_STEPS struct steps steps = {};

	TRY(scope_over(filler->db, &(struct filter){}, TARGETS_FOREST_PARTS, &scope));
	steps_init_whole(&steps, scope);
	forest_for_each(process, scope->forest)
		if (steps_begins_step(&steps, process->id))
			TRY(add_step(filler, &steps, process->id));
	return db_lookup_error(filler->db);
}

static struct error *fill_targets(struct view_filler *filler)
{
	AUTO_SCOPE struct scope *scope = NULL;
	AUTO_STEPS struct steps steps = {};

	TRY(scope_over(filler->db, &(struct filter){}, TARGETS_FOREST_PARTS, &scope));
	steps_init(&steps, scope);

	AUTO_TARGETS struct targets targets = targets_collect(&steps, TARGETS_BY_TARGET);

	vec_for_each(row, &targets.rows) {
		add_text(filler, row->name);
		add_text(filler, row->directory);
		add_number(filler, row->steps);
		add_number(filler, row->processes);
		add_number(filler, row->cpu_ns);
		add_number(filler, row->total_cpu_ns);
		add_number(filler, row->wall_ns);
		add_number(filler, row->start_ns);
		add_number(filler, row->end_ns);
		add_number(filler, row->max_rss_bytes);
		add_number(filler, row->cache_hits);
		add_number(filler, row->cache_misses);
		TRY(end_row(filler));
	}
	return db_lookup_error(filler->db);
}

const struct computed_view computed_views[] = {
	{ "phases", "tool, source, phase, cpu_ns, samples", fill_phases },
	{ "steps",
	  "process_id, pid, name, target, rule, tool, file, cmdline, origin_file, origin_line, "
	  "start_ns, end_ns, wall_ns, cpu_ns, max_rss_bytes, processes, cache",
	  fill_steps },
	{ "targets",
	  "target, directory, steps, processes, cpu_ns, total_cpu_ns, wall_ns, start_ns, end_ns, "
	  "max_rss_bytes, cache_hits, cache_misses",
	  fill_targets },
	{},
};

const struct computed_view *computed_view_find(const char *name)
{
	for (const struct computed_view *view = computed_views; view->name; view++)
		if (!strcmp(view->name, name))
			return view;
	return NULL;
}

struct error *computed_view_add(const struct computed_view *view, struct db *db,
				const char *rules_path)
{
	AUTO_STATEMENT sqlite3_stmt *insert = NULL;

	TRY(scratch_prepare_insert(db_handle(db), view->name, view->columns, &insert));
	return view->fill(&(struct view_filler){ db, rules_path, insert });
}
