/* stackpulse-analyze targets. */
#include "analyze/command.h"
#include "analyze/options.h"
#include "analyze/targets/targets.h"

#define DEFAULT_ROWS 25
/* A note tells of the CPU time that is in no row, from this part of the whole. */
#define UNNAMED_SHARE 0.1

enum { OPTION_BY = 0x100 };

static const char *const keys[] = {
	[TARGETS_BY_TARGET] = "target",
	[TARGETS_BY_ORIGIN] = "origin",
	[TARGETS_BY_DIRECTORY] = "directory",
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	if (key != OPTION_BY)
		return ARGP_ERR_UNKNOWN;
	*(enum targets_by *)state->input = options_choice(state, "--by", value, keys,
							  ARRAY_SIZE(keys));
	return 0;
}

static const struct argp argp = {
	.doc = "Show what each target cost, under the name that make, ninja, CMake, Meson, Cargo or "
	       "Go gives it. A target's wall time is the time in which any of its processes ran.\v"
	       "Examples:\n"
	       "  stackpulse-analyze targets\n"
	       "  stackpulse-analyze targets --by origin     which line of a makefile or script?\n"
	       "  stackpulse-analyze sources --target core   the files of one target",
	.parser = parse_option,
	.options =
		(const struct argp_option[]){
			{ "by", OPTION_BY, "KEY", .doc = "target (default), origin or directory" },
			{},
		},
};

static void note_unnamed(const struct targets *targets)
{
	static const char *const sources[] = {
		[TARGETS_BY_TARGET] = "; targets come from GNU make, ninja, Cargo and Go",
		[TARGETS_BY_ORIGIN] = "; origins come from GNU make, ninja and bash",
		[TARGETS_BY_DIRECTORY] = "",
	};
	int64_t unnamed_ns = targets->cpu_ns;

	vec_for_each(row, &targets->rows)
		unnamed_ns -= row->cpu_ns;
	if (!targets->rows.count)
		program_note("no process%s has a known %s%s",
			     targets->steps->scope->selection.everything ?
				     "" :
				     " that passes the filters",
			     keys[targets->by], sources[targets->by]);
	else if (unnamed_ns > targets->cpu_ns * UNNAMED_SHARE)
		program_note("%s of the %s of CPU time has no %s", format_duration(unnamed_ns).text,
			     format_duration(targets->cpu_ns).text, keys[targets->by]);
}

static struct error *run(int argc, char **argv, int *status)
{
	enum targets_by by = TARGETS_BY_TARGET;
	struct options options = options_parse(&argp, &by, OPTIONS_REPORT, argc, argv);
	AUTO_SCOPE struct scope *scope = NULL;
	AUTO_STEPS struct steps steps = {};

	(void)status;
	TRY(scope_open(options.path, &options.filter, TARGETS_FOREST_PARTS, &scope));
	TRY(db_preload_strings(scope->db));
	steps_init(&steps, scope);

	AUTO_TARGETS struct targets targets = targets_collect(&steps, by);
	AUTO_TABLE struct table *table = targets_table(&targets);

	options_print(&options, table, DEFAULT_ROWS);
	note_unnamed(&targets);
	return NULL;
}

COMMAND(targets, "targets", "the cost of each target, or line of a makefile or script", 25, run);
