/* The costs of targets as the rows of a report. */
#include "analyze/targets/targets.h"
#include "base/path.h"

/* People see the CPU time of nested builds if some row has this part of the whole in them. */
#define NESTED_SHARE 0.01

static enum column_audience shown_if(bool wanted)
{
	return wanted ? FOR_ALL : FOR_PROGRAMS;
}

static struct table *create_table(const struct targets *targets)
{
	static const char *const keys[] = { [TARGETS_BY_TARGET] = "target",
					    [TARGETS_BY_ORIGIN] = "file",
					    [TARGETS_BY_DIRECTORY] = "directory" };
	enum targets_by by = targets->by;
	bool nested = false, cached = false;

	vec_for_each(row, &targets->rows) {
		nested |= row->total_cpu_ns - row->cpu_ns > targets->cpu_ns * NESTED_SHARE;
		cached |= row->cache_hits || row->cache_misses;
	}
	return table_create((const struct column[]){
		{ keys[by], COLUMN_PATH, FOR_PROGRAMS },
		{ "line", COLUMN_INTEGER, by == TARGETS_BY_ORIGIN ? FOR_PROGRAMS : FOR_NOBODY },
		{ "directory", COLUMN_PATH, by == TARGETS_BY_TARGET ? FOR_PROGRAMS : FOR_NOBODY },
		{ "cpu_ns", COLUMN_DURATION },
		{ "percent", COLUMN_PERCENT, .title = "cpu%" },
		{ "total_cpu_ns", COLUMN_DURATION, shown_if(nested), "with nested" },
		{ "wall_ns", COLUMN_DURATION },
		{ "start_ns", COLUMN_DURATION, FOR_PROGRAMS },
		{ "end_ns", COLUMN_DURATION, FOR_PROGRAMS },
		{ "max_rss_bytes", COLUMN_SIZE, .title = "peak RSS" },
		{ "steps", COLUMN_COUNT },
		{ "processes", COLUMN_COUNT, FOR_PROGRAMS },
		{ "cache_hits", COLUMN_COUNT, shown_if(cached), "hits" },
		{ "cache_misses", COLUMN_COUNT, shown_if(cached), "misses" },
		{ "name", COLUMN_PATH, FOR_PEOPLE, by == TARGETS_BY_ORIGIN ? "line" : keys[by] },
		{},
	});
}

struct table *targets_table(const struct targets *targets)
{
	struct table *table = create_table(targets);
	const char *cwd = targets->steps->scope->run->cwd;
	AUTO(dict_deinit) struct dict rows_by_name = {};

	vec_for_each(row, &targets->rows)
		dict_at_string(&rows_by_name, row->name)->value.number++;
	table_set_directory(table, cwd);
	vec_for_each(row, &targets->rows) {
		table_text(table, row->name);
		table_int(table, row->line ?: UNKNOWN);
		table_text(table, row->directory);
		table_int(table, row->cpu_ns);
		table_percent(table, row->cpu_ns, targets->cpu_ns);
		table_int(table, row->total_cpu_ns);
		table_int(table, row->wall_ns);
		table_int(table, row->start_ns);
		table_int(table, row->end_ns);
		table_int(table, row->max_rss_bytes);
		table_int(table, row->steps);
		table_int(table, row->processes);
		table_int(table, row->cache_hits);
		table_int(table, row->cache_misses);
		if (row->line)
			table_printf(table, "%s:%u", row->name, row->line);
		else if (row->directory && !string_equal(row->directory, cwd) &&
			 dict_find_string(&rows_by_name, row->name)->value.number > 1)
			table_printf(table, "%s (in %s)", row->name,
				     path_below(cwd, row->directory));
		else
			table_text(table, row->name);
	}
	return table;
}
