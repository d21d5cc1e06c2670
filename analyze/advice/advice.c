/* Running the checks, and ranking what they find. */
#include "analyze/advice/checks.h"
#include "analyze/advice/code.h"
#include "analyze/graph/chain.h"
#include "analyze/graph/replay.h"
#include "base/path.h"
#include "schema/run_facts.h"

#define MIN_GAIN_NS (50 * NS_PER_MS)

static const struct {
	const char *kind;
	struct error *(*run)(struct review *review);
} checks[] = {
	{ "stuck", check_stuck },
	{ "failed", check_failed },
	{ "memory", check_memory },
	{ "throttled", check_throttled },
	{ "serial", check_serial },
	{ "needless-order", check_needless_order },
	{ "serial", check_recursion },
	{ "cache", check_cache },
	{ "long-pole", check_long_pole },
	{ "oversubscribed", check_oversubscribed },
	{ "shell-call", check_shell_call },
	{ "rebuild", check_rebuild },
	{ "repeated", check_repeated },
	{ "spawn-storm", check_spawn_storm },
	{ "idle", check_idle },
	{ NULL, check_code }, /* it has several kinds, and sets review.kind itself */
};

/* Among equal gains, the earlier check stays ahead. */
void review_add(struct review *review, struct finding finding)
{
	struct advice *advice = review->advice;
	size_t at = advice->findings.count;

	finding.gain_ns = MIN(finding.gain_ns, review->forest->end_ns);
	while (at && advice->findings.items[at - 1].gain_ns < finding.gain_ns)
		at--;
	finding.kind = review->kind;
	vec_splice(&advice->findings, at, 0, 1);
	advice->findings.items[at] = finding;
}

bool review_matters(const struct review *review, double gain_ns, double share)
{
	return gain_ns >= MAX(MIN_GAIN_NS, review->baseline_ns * share);
}

int64_t review_wall_ns(const struct review *review, double cpu_ns)
{
	double whole_ns = MAX(review->steps->places[0].cpu_ns, review->baseline_ns);

	return review->baseline_ns * MIN(cpu_ns / whole_ns, 1);
}

const char *review_caveat(const struct review *review)
{
	return review->steps->scope->run->files_recorded ?
		       "" :
		       ", unless it has dependencies that only --files would show";
}

char *review_origin(const struct review *review, uint32_t process_id)
{
	const struct process_row *process = &review->forest->processes[process_id];

	while (process->id && !process->origin_line && !process->rule_id)
		process = &review->forest->processes[process->parent_id];

	const char *file = db_string(review->forest->db, process->origin_file_id);

	if (!file || !process->origin_line)
		return NULL;
	return xasprintf("%s:%u", path_below(review->steps->scope->run->cwd, file),
			 process->origin_line);
}

struct error *advice_find(const struct graph *graph, int64_t budget_bytes, struct advice *out)
{
	AUTO_FREE struct timing *baseline = replay(graph, (struct replay_options){});
	AUTO_VEC u32_vec chain = chain_to(graph, baseline, graph->nodes.count - 1);
	struct review review = {
		.graph = graph,
		.steps = &graph->steps,
		.forest = graph->steps.forest,
		.budget_bytes = known_or(budget_bytes,
					 run_usable_memory_bytes(graph->steps.scope->run)),
		.baseline = baseline,
		.baseline_ns = baseline[graph->nodes.count - 1].end_ns,
		.chain = chain,
		.advice = out,
	};

	*out = (struct advice){ .baseline_ns = review.baseline_ns };
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		review.kind = checks[i].kind;
		TRY(checks[i].run(&review));
	}
	return NULL;
}

void advice_deinit(struct advice *advice)
{
	vec_for_each(finding, &advice->findings) {
		free(finding->message);
		free(finding->evidence);
		free(finding->next_step);
		free(finding->command);
	}
	vec_deinit(&advice->findings);
	free(advice->note);
}

struct table *advice_rows(const struct advice *advice)
{
	static const struct column columns[] = {
		{ "kind", COLUMN_TEXT },      { "gain_ns", COLUMN_DURATION },
		{ "message", COLUMN_TEXT },   { "evidence", COLUMN_TEXT },
		{ "next_step", COLUMN_TEXT }, { "process_id", COLUMN_INTEGER },
		{ "command", COLUMN_TEXT },   {},
	};
	struct table *table = table_create(columns);

	vec_for_each(finding, &advice->findings) {
		table_text(table, finding->kind);
		table_int(table, finding->gain_ns);
		table_text(table, finding->message);
		table_text(table, finding->evidence);
		table_printf(table, "%s%s%s", finding->next_step, finding->command ? " " : "",
			     finding->command ?: "");
		table_int(table, finding->process_id ?: UNKNOWN);
		table_text(table, finding->command);
	}
	return table;
}

struct error *advice_table(const struct graph *graph, int64_t budget_bytes, struct table **out)
{
	AUTO_ADVICE struct advice advice = {};

	TRY(advice_find(graph, budget_bytes, &advice));
	*out = advice_rows(&advice);
	return NULL;
}
