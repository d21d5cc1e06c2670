/* Nodes in words. A process's text is read when it is shown, so that start-up reads none. */
#include "analyze/browse/describe.h"

#include "base/path.h"
#include "base/status.h"
#include "schema/run_facts.h"

/* No row is wider, and a command line may run to megabytes. */
#define CAPTION_MAX_BYTES 2048
#define MAX_WRAPPERS 3

/* What the forest, which loads little so as to start quickly, lacks of a process. */
enum {
	CMDLINE,
	CWD,
	SOURCE,
	OUTPUT,
	MAX_RSS,
	EXIT_CODE,
	SIGNAL,
	OOM_KILLED,
	SAMPLES,
	THREADS,
	QUEUED,
	HELD,
	BLOCKED,
	OBSERVED
};

static struct query read_process(struct costs *costs, uint32_t id)
{
	struct query query = db_query(
		costs->scope->db,
		"SELECT cmdline, cwd, source, output, max_rss_bytes, exit_code, signal, oom_killed, "
		"samples, threads, queued_ns, held_ns, blocked_ns, observed FROM processes WHERE id = ?");

	query_bind_int(&query, 1, id);
	if (!query_next(&query))
		costs_fail(costs, query_error(&query) ?:
					  db_damaged(costs->scope->db, "a process is missing"));
	return query;
}

static struct figure status_of(const struct process_row *process, const struct query *row)
{
	return process_status(&(struct process_row){ .end_ns = process->end_ns,
						     .exit_code = query_int(row, EXIT_CODE),
						     .signal = query_int(row, SIGNAL),
						     .oom_killed = query_int(row, OOM_KILLED) });
}

static const char *after_first_word(const char *at)
{
	for (char quote = 0; *at && (quote || *at != ' '); at++) {
		if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '\'' || *at == '"'))
			quote = *at;
		else if (!quote && *at == '\\' && at[1])
			at++;
	}
	return *at ? at + 1 : at;
}

/* Names the process's source; for a wrapper such as `sh -c`, that of its only child. */
static void add_subject(struct costs *costs, uint32_t id, struct text *out)
{
	const struct forest *forest = costs->scope->forest;
	const char *tool = forest_tool_name(forest, forest->processes[id].tool_id);

	for (int level = 0; id && level < MAX_WRAPPERS && !costs->error; level++) {
		AUTO_QUERY struct query row = read_process(costs, id);
		const char *name = path_base(
			sources_subject(query_text(&row, SOURCE), query_text(&row, OUTPUT)) ?: "");

		if (*name) {
			text_add(out, strcmp(name, tool) ? name : "");
			return;
		}
		id = forest->links[id].first_child;
		id = forest->links[id].next_sibling ? 0 : id;
	}
}

static void caption_process(struct costs *costs, const struct node *node, struct caption *out)
{
	const struct forest *forest = costs->scope->forest;
	const char *tool = forest_tool_name(forest, forest->processes[node->part.id].tool_id);
	AUTO_QUERY struct query row = read_process(costs, node->part.id);
	bool own = node->part.kind == PART_OWN;
	bool has_children = !own && forest->links[node->part.id].first_child;

	if (costs->error)
		return;
	out->expandable &= has_children || query_int(&row, SAMPLES) > 0;
	if (own && (!node->parent || node->parent->part.kind == PART_PROCESS)) {
		text_printf(&out->name, "[%s itself]", tool);
		return;
	}
	text_add(&out->name, tool);
	if (!own)
		add_subject(costs, node->part.id, &out->subject);

	const char *arguments = after_first_word(query_text(&row, CMDLINE) ?: "");

	text_append(&out->detail, arguments, strnlen(arguments, CAPTION_MAX_BYTES));
	if (query_int(&row, EXIT_CODE) > 0 || query_int(&row, SIGNAL) > 0)
		text_add(&out->failure, status_of(&forest->processes[node->part.id], &row).text);
}

static const char *source_path(const struct costs *costs, uint32_t source)
{
	return source_index_name(&costs->sources, source) ?: "[no source file]";
}

void describe_caption(const struct outline *outline, const struct node *node, struct caption *out)
{
	struct costs *costs = outline->costs;
	const struct scope *scope = costs->scope;
	uint32_t id = node->part.id;
	const char *path;

	out->expandable = !node->grown || node->child_count;
	switch (node->part.kind) {
	case PART_RUN:
		text_add(&out->name, scope->run->event ?: CPU_CLOCK_EVENT);
		break;
	case PART_PROCESS:
	case PART_OWN:
		caption_process(costs, node, out);
		break;
	case PART_TOOL:
		text_add(&out->name, forest_tool_name(scope->forest, id));
		break;
	case PART_SOURCE:
		path = path_below(scope->run->cwd, source_path(costs, id));
		text_add(&out->name, path_base(path));
		text_append(&out->detail, path, path_base(path) - path);
		break;
	case PART_FUNCTION:
		text_add(&out->name, stacks_function_name(scope->stacks, id));
		path = path_base(stacks_function_module(scope->stacks, id) ?: "");
		if (!starts_with(text_string(&out->name), path))
			text_add(&out->detail, path);
		break;
	case PART_UNSAMPLED:
		text_add(&out->name, "[not sampled]");
		break;
	}
}

void caption_deinit(struct caption *caption)
{
	vec_deinit(&caption->name);
	vec_deinit(&caption->subject);
	vec_deinit(&caption->detail);
	vec_deinit(&caption->failure);
}

PRINTF_LIKE(3, 4) static void add_fact(fact_vec *facts, const char *label, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vec_push(facts, (struct fact){ label, xvasprintf(format, args) });
	va_end(args);
}

static void add_run_facts(const struct scope *scope, fact_vec *facts)
{
	const struct run_row *run = scope->run;
	AUTO_TEXT struct text limits = {};

	add_fact(facts, "run", "%s, %s wall, %s processes, %s",
		 format_status(run->exit_code, run->signal).text,
		 format_duration(run->wall_ns).text, format_count(scope->selection.count).text,
		 format_cpus(run_usable_cpus(run)).text);
	run_describe_limits(&limits, run);
	if (limits.count)
		add_fact(facts, "limits", "%s", limits.items);
	add_fact(facts, "recording", "%s, capture %s, sampler %s, %s records lost",
		 run->state ?: "-", run->capture ?: "-", run->sampler ?: "-",
		 format_count(run->lost_records).text);
	add_fact(facts, "started", "%s on %s", run->started_at ?: "-", run->host ?: "-");
	add_fact(facts, "directory", "%s", run->cwd ?: "-");
	add_fact(facts, "command", "%s", run->command ?: "-");
}

static void add_process_facts(struct costs *costs, uint32_t id, fact_vec *facts)
{
	const struct forest *forest = costs->scope->forest;
	const struct process_row *process = &forest->processes[id];
	AUTO_QUERY struct query row = read_process(costs, id);
	AUTO_TEXT struct text status = {}, held = {};
	bool split = known(process->cpu_ns) && known(process->user_ns);

	if (costs->error)
		return;
	text_add(&status, status_of(process, &row).text);
	if (query_int(&row, THREADS) > 1)
		text_printf(&status, ", %s threads", format_count(query_int(&row, THREADS)).text);
	if (string_equal(query_text(&row, OBSERVED), "partial"))
		text_add(&status, ", partly observed");
	add_fact(facts, "process", "%s, pid %u, peak memory %s, %s",
		 forest_tool_name(forest, process->tool_id), process->pid,
		 format_size(query_int(&row, MAX_RSS)).text, text_string(&status));
	if (query_int(&row, HELD) > 0)
		text_printf(&held, ", held %s", format_duration(query_int(&row, HELD)).text);
	add_fact(facts, "time", "%s wall from %s s; user %s, system %s, queued %s%s, blocked %s",
		 format_duration(forest_wall_ns(forest, process)).text,
		 format_seconds(forest_start_ns(process)).text,
		 format_duration(process->user_ns).text,
		 format_duration(split ? process->cpu_ns - process->user_ns : UNKNOWN).text,
		 format_duration(query_int(&row, QUEUED)).text, text_string(&held),
		 format_duration(query_int(&row, BLOCKED)).text);
	add_fact(facts, "directory", "%s", query_text(&row, CWD) ?: "-");
	add_fact(facts, "command", "%s", query_text(&row, CMDLINE) ?: "-");
}

/* For a tool or a source. */
static void add_group_facts(struct costs *costs, struct part group, bool with_heaviest,
			    fact_vec *facts)
{
	const struct forest *forest = costs->scope->forest;
	bool is_tool = group.kind == PART_TOOL;
	uint32_t count = 0, heaviest = 0;

	forest_for_each(process, forest) {
		uint32_t id = is_tool ? process->tool_id : costs->sources.by_process[process->id];

		if (id != group.id || !selection_has(&costs->scope->selection, process->id))
			continue;
		if (!count++ || costs->own[process->id] > costs->own[heaviest])
			heaviest = process->id;
	}
	add_fact(facts, is_tool ? "tool" : "source", "%s: %s process%s%s",
		 is_tool ? forest_tool_name(forest, group.id) : source_path(costs, group.id),
		 format_count(count).text, count == 1 ? "" : "es",
		 with_heaviest && count > 1 ? ", of which the heaviest is" : "");
	if (with_heaviest && heaviest)
		add_process_facts(costs, heaviest, facts);
}

static void add_function_facts(const struct outline *outline, const struct node *node,
			       fact_vec *facts)
{
	const struct stacks *stacks = outline->costs->scope->stacks;
	int64_t self = node->weight;

	for (uint32_t i = 0; i < node->child_count; i++)
		self -= node->children[i].weight;
	add_fact(facts, "function", "%s", stacks_function_name(stacks, node->part.id));
	if (outline->inverted)
		add_fact(facts, "module", "%s",
			 stacks_function_module(stacks, node->part.id) ?: "-");
	else
		add_fact(facts, "self", "%s, in %s", costs_format(outline->costs, self).text,
			 stacks_function_module(stacks, node->part.id) ?: "no known module");
}

void describe_facts(const struct outline *outline, const struct node *node, fact_vec *out)
{
	struct costs *costs = outline->costs;
	struct part owner = node_owner(node)->part;

	if (node->part.kind == PART_FUNCTION)
		add_function_facts(outline, node, out);
	if (node->part.kind == PART_UNSAMPLED)
		add_fact(out, "unsampled",
			 "CPU time that the kernel counted and no sample fell in");

	if (owner.kind == PART_RUN)
		add_run_facts(costs->scope, out);
	else if (owner.kind == PART_TOOL || owner.kind == PART_SOURCE)
		add_group_facts(costs, owner, node == node_owner(node), out);
	else
		add_process_facts(costs, owner.id, out);
}

void facts_deinit(fact_vec *facts)
{
	vec_for_each(fact, facts)
		free(fact->value);
	vec_deinit(facts);
}
