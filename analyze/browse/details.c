/* The facts about a row, for the pane and for the screen of details. */
#include "analyze/browse/describe.h"

#include "base/path.h"
#include "base/status.h"
#include "schema/run_facts.h"

#define MAX_WAITS_SHOWN 3
/* The answers for a larger run would hold up the first screen, so they wait for their key. */
#define MAX_PROCESSES_ANSWERED 20000

/* The first line of each answer. */
static void add_answers(struct costs *costs, fact_vec *facts)
{
	if (!costs->answers_read && costs->scope->forest->process_count > MAX_PROCESSES_ANSWERED) {
		facts_add(facts, "answers", "press a to see what failed and what to fix first");
		return;
	}
	costs_read_answers(costs);
	vec_for_each(answer, &costs->answers) {
		if (*answer->label)
			facts_add(facts, answer->label, "%s", answer->value);
	}
}

static void add_run_facts(const struct scope *scope, fact_vec *facts)
{
	const struct run_row *run = scope->run;
	AUTO_TEXT struct text limits = {};

	facts_add(facts, "run", "%s, %s wall, %s processes, %s",
		  format_status(run->exit_code, run->signal).text,
		  format_duration(run->wall_ns).text, format_count(scope->selection.count).text,
		  format_cpus(run_usable_cpus(run)).text);
	run_describe_limits(&limits, run);
	if (limits.count)
		facts_add(facts, "limits", "%s", limits.items);
	facts_add(facts, "recording", "%s, capture %s, sampler %s, %s records lost",
		  run->state ?: "-", run->capture ?: "-", run->sampler ?: "-",
		  format_count(run->lost_records).text);
	facts_add(facts, "started", "%s on %s", run->started_at ?: "-", run->host ?: "-");
	facts_add(facts, "directory", "%s", run->cwd ?: "-");
	facts_add(facts, "command", "%s", run->command ?: "-");
}

/* Its target and the line that started it, and what it waited for. */
static void add_cause_facts(struct costs *costs, struct part part, fact_vec *facts)
{
	const struct process_row *process = &costs->scope->forest->processes[part.id];
	const char *cwd = costs->scope->run->cwd, *target = steps_target(&costs->steps, part.id);
	const char *origin = db_string(costs->scope->db, process->origin_file_id);
	AUTO_TEXT struct text from = {}, waited = {};
	int waits = 0;

	if (target)
		text_printf(&from, ", target %s", path_below(cwd, target));
	if (origin)
		text_printf(&from, ", %s:%u", path_below(cwd, origin), process->origin_line);
	if (cache_result_name(process->cache))
		text_printf(&from, ", cache %s", cache_result_name(process->cache));
	if (from.count)
		facts_add(facts, "from", "%s", from.items + strlen(", "));

	costs_read_waits(costs);
	vec_for_each(wait, &costs->waits) {
		uint32_t id = wait->process_id;

		if ((part.kind == PART_STEP ? costs->steps.places[id].step_id : id) != part.id ||
		    waits++ >= MAX_WAITS_SHOWN)
			continue;
		text_printf(&waited, "%s%s for ", waited.count ? "; " : "",
			    format_duration(wait->wait_ns).text);
		waits_describe(&waited, &costs->steps, wait);
	}
	if (waited.count)
		facts_add(facts, "waited", "%s", waited.items);
}

/* A step's first process, with the sums of them all and the peak of the largest. */
static struct process_row sum_of_step(const struct forest *forest, uint32_t step, uint32_t *count)
{
	struct process_row sum = forest->processes[step];

	forest_for_each_descendant(id, forest, step) {
		const struct process_row *part = &forest->processes[id];

		sum.cpu_ns = known_sum(sum.cpu_ns, part->cpu_ns);
		sum.user_ns = known_sum(sum.user_ns, part->user_ns);
		sum.queued_ns = known_sum(sum.queued_ns, part->queued_ns);
		sum.held_ns = known_sum(sum.held_ns, part->held_ns);
		sum.max_rss_bytes = MAX(sum.max_rss_bytes, part->max_rss_bytes);
		++*count;
	}
	return sum;
}

static void add_time_fact(const struct forest *forest, const struct process_row *process,
			  fact_vec *facts)
{
	bool split = known(process->cpu_ns) && known(process->user_ns);
	AUTO_TEXT struct text held = {};

	if (process->held_ns > 0)
		text_printf(&held, ", held %s", format_duration(process->held_ns).text);
	facts_add(facts, "time", "%s wall from %s s; user %s, system %s, queued %s%s, blocked %s",
		  format_duration(forest_wall_ns(forest, process)).text,
		  format_seconds(forest_start_ns(process)).text,
		  format_duration(process->user_ns).text,
		  format_duration(split ? process->cpu_ns - process->user_ns : UNKNOWN).text,
		  format_duration(process->queued_ns).text, text_string(&held),
		  format_duration(process_blocked_ns(process)).text);
}

static void add_process_facts(struct costs *costs, struct part part, fact_vec *facts)
{
	const struct forest *forest = costs->scope->forest;
	bool is_step = part.kind == PART_STEP;
	uint32_t count = 1;
	struct process_row process = is_step ? sum_of_step(forest, part.id, &count) :
					       forest->processes[part.id];
	AUTO_TEXT struct text status = {};
	AUTO_FREE char *what = is_step ? xasprintf("%s processes", format_count(count).text) :
					 xstrdup(forest_tool_name(forest, process.tool_id));

	text_add(&status, process_status(&process).text);
	if (process.threads > 1)
		text_printf(&status, ", %s threads", format_count(process.threads).text);
	if (process.partial)
		text_add(&status, ", partly observed");
	facts_add(facts, is_step ? "step" : "process", "%s, pid %u, peak memory %s, %s", what,
		  process.pid, format_size(process.max_rss_bytes).text, text_string(&status));
	add_time_fact(forest, &process, facts);
	add_cause_facts(costs, part, facts);
	facts_add(facts, "directory", "%s", db_string(forest->db, process.cwd_id) ?: "-");
	facts_add(facts, "command", "%s", db_cmdline(forest->db, process.command_id) ?: "-");
}

/* For a tool, a source or a target. */
static void add_group_facts(struct costs *costs, struct part group, bool with_heaviest,
			    fact_vec *facts)
{
	static const char *const labels[] = {
		[PART_TOOL] = "tool", [PART_SOURCE] = "source", [PART_TARGET] = "target"
	};
	const struct forest *forest = costs->scope->forest;
	const uint32_t *numbers = group.kind == PART_TOOL ? NULL : costs_groups(costs, group.kind);
	uint32_t count = 0, heaviest = 0;

	forest_for_each(process, forest) {
		uint32_t id = numbers ? numbers[process->id] : process->tool_id;

		if (id != group.id || !selection_has(&costs->scope->selection, process->id))
			continue;
		if (!count++ || costs->own[process->id] > costs->own[heaviest])
			heaviest = process->id;
	}
	facts_add(facts, labels[group.kind], "%s: %s process%s%s", costs_name(costs, group),
		  format_count(count).text, count == 1 ? "" : "es",
		  with_heaviest && count > 1 ? ", of which the heaviest is" : "");
	if (with_heaviest && heaviest)
		add_process_facts(costs, (struct part){ PART_OWN, heaviest }, facts);
}

static void add_function_facts(const struct outline *outline, const struct node *node,
			       fact_vec *facts)
{
	const struct stacks *stacks = outline->costs->scope->stacks;
	const char *module = stacks_function_module(stacks, node->part.id);
	int64_t self = node->weight;

	for (uint32_t i = 0; i < node->child_count; i++)
		self -= node->children[i].weight;
	facts_add(facts, "function", "%s", stacks_function_name(stacks, node->part.id));
	if (outline->inverted)
		facts_add(facts, "module", "%s", module ?: "-");
	else
		facts_add(facts, "self", "%s%s%s", costs_format(outline->costs, self).text,
			  module ? ", in " : "", module ?: "");
}

void describe_facts(const struct outline *outline, const struct node *node, fact_vec *out)
{
	struct costs *costs = outline->costs;
	struct part owner = node_owner(node)->part;

	if (node->part.kind == PART_FUNCTION)
		add_function_facts(outline, node, out);
	if (node->part.kind == PART_UNSAMPLED)
		facts_add(out, "unsampled",
			  "CPU time that the kernel counted and no sample fell in");

	if (node->part.kind == PART_RUN)
		add_answers(costs, out);
	if (owner.kind == PART_RUN)
		add_run_facts(costs->scope, out);
	else if (owner.kind == PART_TOOL || part_is_group(owner))
		add_group_facts(costs, owner, node == node_owner(node), out);
	else
		add_process_facts(costs, owner, out);
}
