/* Loading no more of a recording than the options need. */
#include "tree/report/report.h"

static unsigned forest_parts(const struct tree_options *options)
{
	unsigned parts = options->tree && options->hot ? FOREST_EXECS : 0;

	if (options->summary)
		parts |= SUMMARY_FOREST_PARTS;
	if (!options->tree)
		return parts;
	if (options->json || options->verbose)
		return FOREST_ALL;
	return parts | FOREST_STATUS | FOREST_TARGETS |
	       (options->full_command ? FOREST_COMMANDS : 0) |
	       (options->shown & SHOW_MEMORY ? FOREST_MEMORY : 0) |
	       (options->shown & (SHOW_WAITS | SHOW_IO | SHOW_THREADS) ? FOREST_USAGE : 0);
}

static void chains_init(struct row_chains *chains, const struct forest *forest, size_t rows)
{
	vec_resize(&chains->first, forest->process_count + 1);
	vec_resize(&chains->next, rows + 1);
}

static void chains_prepend(struct row_chains *chains, uint32_t process_id, uint32_t place)
{
	chains->next.items[place] = TAKE(chains->first.items[process_id], place);
}

static void chains_deinit(struct row_chains *chains)
{
	vec_deinit(&chains->first);
	vec_deinit(&chains->next);
}

static struct error *load_threads(struct tree_report *report)
{
	TRY(threads_load(report->db, &report->threads));
	chains_init(&report->threads_of, report->forest, report->threads.count);
	for (uint32_t place = report->threads.count; place; place--) {
		uint32_t process_id = report->threads.items[place - 1].process_id;

		if (process_id && process_id <= report->forest->process_count)
			chains_prepend(&report->threads_of, process_id, place);
	}
	return NULL;
}

static struct error *load_tree(struct tree_report *report)
{
	const struct tree_options *options = report->options;
	const struct forest *forest = report->forest;
	bool detailed = options->json || options->verbose;

	report->outline = outline_build(&report->scope->selection, options, &report->counters);
	if (options->hot)
		TRY(hot_lists_load(report->scope, &report->outline, options, &report->hot));
	if (detailed && options->shown & SHOW_THREADS)
		TRY(load_threads(report));
	if (options->verbose) {
		chains_init(&report->execs_of, forest, forest->exec_count);
		for (uint32_t id = forest->exec_count; id; id--)
			chains_prepend(&report->execs_of, forest->execs[id].process_id, id);
	}
	/* A few lines are quicker served one lookup at a time. */
	if (report->outline.lines.count < forest->process_count / 8)
		return NULL;
	if (detailed)
		TRY(db_preload_strings(report->db));
	return detailed || options->full_command ? db_preload_cmdlines(report->db) : NULL;
}

struct error *tree_report_load(struct db *db, const struct tree_options *options,
			       struct tree_report *report)
{
	report->options = options;
	report->db = db;
	TRY(scope_over_exactly(db, &options->filter, forest_parts(options), &report->scope));
	report->forest = report->scope->forest;
	TRY(counters_load(db, report->forest->process_count, &report->counters));
	/* First, since the tree may make the counters cumulative. */
	if (options->summary)
		TRY(summary_load(report->scope, &report->counters, &report->summary));
	return options->tree ? load_tree(report) : NULL;
}

void tree_report_deinit(struct tree_report *report)
{
	chains_deinit(&report->execs_of);
	chains_deinit(&report->threads_of);
	vec_deinit(&report->threads);
	hot_lists_deinit(&report->hot);
	outline_deinit(&report->outline);
	summary_deinit(&report->summary);
	counters_deinit(&report->counters);
	scope_close_cleanup(&report->scope);
}
