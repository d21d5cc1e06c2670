/* stackpulse-tree: shows the process tree of a recording or of a proctree log. */
#include "base/program.h"
#include "tree/gaps.h"
#include "tree/proctree/import.h"
#include "tree/report/report.h"

/* The notes that explain an emptier report than the user may expect. */
static void note_absences(const struct tree_report *report)
{
	const struct tree_options *options = report->options;
	bool any_status = false, any_hot = false;

	forest_for_each(process, report->forest) {
		if (!options->filter.failed || (any_status = known(process->exit_code)))
			break;
	}
	vec_for_each(list, &report->hot.by_line)
		any_hot |= list->functions.count > 0;
	if (!options->tree && !options->summary)
		program_note("-t turned the tree off, and no -S asked for the summary");
	else if (!report->scope->selection.count && options->filter.failed && !any_status)
		program_note("%s holds no exit statuses (capture: %s)", db_path(report->db),
			     db_run(report->db)->capture ?: "-");
	else if (!report->scope->selection.count && !report->scope->selection.everything)
		program_note("no process passes the filters");
	else if (options->tree && options->hot && !any_hot)
		program_note("--hot has nothing to show: these processes have no samples");
}

static struct error *print_report(struct db *db, const struct tree_options *options)
{
	AUTO(tree_report_deinit) struct tree_report report = {};

	TRY(tree_report_load(db, options, &report));
	/* The summary tells of every gap but a missing log. */
	if (!options->summary || db_lacks_log(db))
		note_recording_gaps(db);
	note_absences(&report);
	if (options->json) {
		tree_report_print_json(&report);
		return NULL;
	}
	if (options->summary)
		tree_report_print_summary(&report);
	if (options->summary && options->tree)
		putchar('\n');
	if (options->tree)
		tree_report_print_tree(&report);
	return NULL;
}

/* What can be read of a log with bad lines is still shown, but the exit status tells of them. */
static struct error *report_on_log(struct text *text, const struct tree_options *options)
{
	AUTO(proctree_log_deinit)
	struct proctree_log log = proctree_log_parse(text->items, text->count);
	AUTO_DB struct db *db = NULL;

	vec_deinit(text);
	vec_for_each(complaint, &log.complaints)
		program_note("%s: %s", options->path, *complaint);
	TRY(proctree_import(options->path, &log, &db));
	TRY(print_report(db, options));
	if (log.bad_lines)
		return error_new("%s: %zu line%s made no sense, so the report may lack something",
				 options->path, log.bad_lines, plural(log.bad_lines));
	return NULL;
}

static struct error *run(const struct tree_options *options)
{
	AUTO_TEXT struct text log = {};
	AUTO_DB struct db *db = NULL;

	TRY(proctree_read(options->path, &log));
	if (log.count)
		return report_on_log(&log, options);
	TRY(db_open(options->path, &db));
	return print_report(db, options);
}

int main(int argc, char **argv)
{
	program_init(EXIT_USAGE);

	struct tree_options options = tree_options_parse(argc, argv);

	return program_finish(run(&options));
}
