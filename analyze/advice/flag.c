/* Advice of the kind `flag`: what debug information, link-time optimization and GNU ld cost. */
#include "analyze/advice/code.h"
#include "analyze/phases/totals.h"
#include "toolchain/costly.h"
#include "toolchain/files.h"

#define MIN_SHARE 0.1

/* Lower, since much of what debug information costs is spread over other phases and not seen. */
#define MIN_DEBUG_SHARE 0.06
#define DEBUG_PHASE "debuginfo"

/* What debug information takes of the assembler's time. */
#define DEBUG_SHARE_OF_ASSEMBLING 0.6

/* What lld or mold saves of GNU ld's time. */
#define LINKER_SAVING 0.65

/* Some processes, with the dearest of them. */
struct bill {
	int64_t count, cpu_ns, dearest_ns;
	uint32_t dearest_id;
};

static void charge(struct bill *bill, const struct process_row *process)
{
	bill->count++;
	bill->cpu_ns += MAX(process->cpu_ns, 0);
	if (process->cpu_ns > bill->dearest_ns) {
		bill->dearest_ns = process->cpu_ns;
		bill->dearest_id = process->id;
	}
}

static void report(struct review *review, const struct bill *bill, int64_t gain_ns,
		   struct finding finding)
{
	finding.gain_ns = review_wall_ns(review, gain_ns);
	finding.process_id = bill->dearest_id;
	review_add(review, finding);
}

static struct error *sum_debug_phase(struct scope *scope, int64_t *ns)
{
	AUTO_PHASES struct phases *phases = NULL;
	AUTO(phase_totals_deinit) struct phase_totals totals = { scope->forest };

	TRY(phases_create(scope, NULL, &phases));
	totals.phases = phases;
	TRY(phase_totals_collect(scope, &totals));
	vec_for_each(total, &totals.rows)
		if (string_equal(phases_name(phases, total->phase), DEBUG_PHASE))
			*ns += total->weight;
	return NULL;
}

/* The phase has it already if the compiler's symbols name its function. */
static int64_t debug_pass_ns(const struct code_costs *costs)
{
	vec_for_each(row, &costs->rows)
		if (row->kind == FRAME_PASS && !strcmp(row->name, DEBUG_PASS) &&
		    !dict_find_string(&costs->scope->stacks->names, DEBUG_PASS_FUNCTION))
			return row->self_ns;
	return 0;
}

static struct error *check_debug_information(struct review *review, const struct code_costs *costs,
					     const struct bill *compiles, int64_t assembling_ns)
{
	struct scope *scope = costs->scope;
	int64_t ns = debug_pass_ns(costs) + (int64_t)(assembling_ns * DEBUG_SHARE_OF_ASSEMBLING);

	if (!code_gain_matters(review, compiles->cpu_ns, MIN_SHARE))
		return NULL;
	if (scope_samples_time(scope))
		TRY(sum_debug_phase(scope, &ns));
	if (code_gain_matters(review, ns, MIN_DEBUG_SHARE))
		report(review, compiles, ns,
		       (struct finding){
			       .message = xasprintf(
				       "Debug information (-g) is a large part of %s compile%s.",
				       format_count(compiles->count).text, plural(compiles->count)),
			       .evidence = xasprintf(
				       "Making and assembling it took at least %s of CPU. It also slows optimization and links.",
				       format_duration(ns).text),
			       .next_step = xstrdup(
				       "Where nobody will use a debugger, as in most CI "
				       "jobs, use -g1, which keeps backtraces, or no -g."),
		       });
	return NULL;
}

static void check_link_time_optimization(struct review *review, const struct bill *bill)
{
	if (code_gain_matters(review, bill->cpu_ns, MIN_SHARE))
		report(review, bill, bill->cpu_ns,
		       (struct finding){
			       .message = xstrdup(
				       "Link-time optimization (-flto) compiles the whole "
				       "program again at every link."),
			       .evidence = xasprintf(
				       "lto1 used %s of CPU. Without the flag, each file's "
				       "part of that is done once, when the file changes.",
				       format_duration(bill->cpu_ns).text),
			       .next_step = xstrdup(
				       "Keep -flto for releases. Where it stays, -flto=auto "
				       "spreads the work over the CPUs."),
		       });
}

static void check_linker(struct review *review, const struct bill *bill)
{
	int64_t gain_ns = bill->cpu_ns * LINKER_SAVING;

	if (code_gain_matters(review, gain_ns, MIN_SHARE * LINKER_SAVING))
		report(review, bill, gain_ns,
		       (struct finding){
			       .message = xstrdup(
				       "The build links with GNU ld, the default and the "
				       "slowest linker."),
			       .evidence = xasprintf("It used %s of CPU in %s link%s.",
						     format_duration(bill->cpu_ns).text,
						     format_count(bill->count).text,
						     plural(bill->count)),
			       .next_step = xstrdup(
				       "Add -fuse-ld=mold or -fuse-ld=lld to the flags of the link. For cargo, that is RUSTFLAGS=-Clink-arg=-fuse-ld=lld."),
		       });
}

static bool asks_debug_information(const struct forest *forest, const struct process_row *process)
{
	struct argv argv = db_argv(forest->db, process->command_id);

	return command_asks_debug_information(argv.bytes, argv.size);
}

struct error *check_flags(struct review *review, const struct code_costs *costs)
{
	const struct forest *forest = review->forest;
	AUTO_FREE enum tool_kind *kinds = xcalloc(forest->tool_count + 1, sizeof(*kinds));
	struct bill debug = {}, assembling = {}, optimizing = {}, linking = {};

	for (uint32_t id = 1; id <= forest->tool_count; id++)
		kinds[id] = tool_kind(forest->tools[id]);
	forest_for_each(process, forest) {
		enum tool_kind kind = kinds[process->tool_id];

		if ((kind != TOOL_COMPILER && kind != TOOL_ASSEMBLER && kind != TOOL_LINKER) ||
		    !selection_has(&review->steps->scope->selection, process->id))
			continue;

		const char *exe = db_string(forest->db, process->exe_id);
		struct bill *bill = NULL;

		if (program_is_gnu_ld(exe))
			bill = &linking;
		else if (program_optimizes_at_link_time(exe))
			bill = &optimizing;
		else if (kind == TOOL_ASSEMBLER &&
			 asks_debug_information(forest, &forest->processes[process->parent_id]))
			bill = &assembling;
		else if (kind == TOOL_COMPILER && !forest->links[process->id].first_child &&
			 asks_debug_information(forest, process))
			bill = &debug;
		if (bill && !file_is_configure_check(db_string(forest->db, process->output_id)))
			charge(bill, process);
	}
	check_link_time_optimization(review, &optimizing);
	check_linker(review, &linking);
	return check_debug_information(review, costs, &debug, assembling.cpu_ns);
}
