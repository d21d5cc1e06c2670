/* Adding readings up by row and by chain of includes. */
#include "analyze/code/costs.h"

#include "schema/code_words.h"

/* Readings have far fewer frames. This bounds the work on a damaged file. */
#define MAX_DEPTH 512

const char *const code_kind_names[] = {
	[FRAME_HEADER] = "header", [FRAME_TEMPLATE] = "template", [FRAME_FUNCTION] = "function",
	[FRAME_PASS] = "pass",	   [FRAME_MACRO] = "macro",	  [FRAME_SCRIPT] = "script",
	[CODE_LINE] = "line",
};

struct loader {
	struct code_costs *costs;
	const struct stacks *stacks;
	struct dict row_keys, chain_keys; /* in the order of the rows and the chains, from 1 */
	u32_vec depths; /* by stack id */
	i64_vec frame_ns; /* by frame id */
	VEC(const struct stack_weight *) last_counted; /* by row, so that recursion counts once */
	u32_vec path;
};

void code_sum_add(struct code_sum *sum, const struct stack_weight *readings)
{
	sum->ns += readings->weight;
	sum->readings += readings->samples;
	sum->processes += TAKE(sum->last_process_id, readings->process_id) != readings->process_id;
}

static uint32_t find_row(struct loader *loader, const struct text *key, struct code_row row)
{
	uint32_t index = dict_at(&loader->row_keys, key->items, key->count)->index + 1;

	if (index == loader->costs->rows.count) {
		vec_push(&loader->costs->rows, row);
		vec_resize(&loader->last_counted, index + 1);
	}
	return index;
}

/*
 * Templates of one name share a row. Functions do only within a file, since they may be static, and
 * a script may have several of one name in a file, such as `<lambda>`.
 */
static uint32_t row_of(struct loader *loader, const struct frame_row *frame)
{
	const char *name = stacks_function_name(loader->stacks, frame->function_id);
	const char *file = db_string(loader->costs->scope->db, frame->file_id);
	bool is_local = frame->kind == FRAME_FUNCTION || code_kind_is_interpreted(frame->kind);
	AUTO_TEXT struct text key = {};

	if (frame->kind < FIRST_CODE_KIND || !strcmp(name, TRUNCATED_MARKER))
		return 0;
	text_printf(&key, "%d %u %s%c%s", frame->kind, frame->first_line, name, '\0',
		    is_local && file ? file : "");
	return find_row(loader, &key, (struct code_row){ frame->kind, name, file });
}

/* A line is named after the first function that was met on it, which is the outer one. */
static uint32_t line_row_of(struct loader *loader, const struct frame_row *frame)
{
	const char *name = stacks_function_name(loader->stacks, frame->function_id);
	const char *file = db_string(loader->costs->scope->db, frame->file_id);
	AUTO_TEXT struct text key = {};

	if (frame->kind != FRAME_SCRIPT || !file || !frame->line)
		return 0;
	text_printf(&key, "%d %u %s", CODE_LINE, frame->line, file);
	return find_row(loader, &key, (struct code_row){ CODE_LINE, name, file, frame->line });
}

static uint32_t chain_of(struct loader *loader, struct code_chain chain)
{
	const uint32_t key[] = { chain.row, chain.outer, chain.line };
	uint32_t id = dict_at(&loader->chain_keys, key, sizeof(key))->index + 1;

	if (id == loader->costs->chains.count)
		vec_push(&loader->costs->chains, chain);
	return id;
}

static enum code_stage stage_named(const char *name)
{
	if (string_equal(name, STAGE_PARSING))
		return CODE_PARSING;
	if (string_equal(name, STAGE_GENERATING))
		return CODE_GENERATING;
	return string_equal(name, STAGE_PARSING_AGAIN) ? CODE_PARSING_AGAIN : CODE_OTHER_STAGE;
}

static void describe_node(struct loader *loader, uint32_t id)
{
	struct code_costs *costs = loader->costs;
	uint32_t parent_id = loader->stacks->nodes.items[id].parent_id;
	const struct frame_row *frame = stacks_frame(loader->stacks, id);
	struct code_node *node = &costs->nodes[id];

	*node = costs->nodes[parent_id];
	node->is_known = true;
	node->row = row_of(loader, frame);
	loader->depths.items[id] = loader->depths.items[parent_id] + 1;
	node->line_row = line_row_of(loader, frame);
	if (!parent_id && frame->kind == FRAME_PASS)
		node->stage = stage_named(code_row_at(costs, id)->name);
	if (node->row && frame->kind == FRAME_HEADER) {
		const struct frame_row *outer = stacks_frame(loader->stacks, parent_id);
		uint32_t line = outer->kind == FRAME_HEADER ? outer->line : 0;

		node->chain = chain_of(loader, (struct code_chain){ node->row, node->chain, line });
	}
}

static void describe_stack(struct loader *loader, uint32_t stack_id)
{
	stack_for_each(id, loader->stacks, stack_id) {
		if (loader->costs->nodes[id].is_known)
			break;
		vec_push(&loader->path, id);
	}
	while (loader->path.count)
		describe_node(loader, vec_pop(&loader->path));
}

static void add_to_row(struct loader *loader, uint32_t index, const struct stack_weight *readings,
		       bool is_innermost)
{
	struct code_row *row = &loader->costs->rows.items[index];

	if (!index || TAKE(loader->last_counted.items[index], readings) == readings)
		return;
	code_sum_add(&row->total, readings);
	if (is_innermost) {
		row->self_ns += readings->weight;
		row->self_readings += readings->samples;
	}
}

static void add_readings(struct loader *loader, const struct stack_weight *readings)
{
	struct code_costs *costs = loader->costs;
	bool kinds_seen[FRAME_KIND_COUNT] = {};

	stack_for_each(id, loader->stacks, readings->stack_id) {
		const struct code_node *node = &costs->nodes[id];

		if (!node->row)
			continue;

		bool is_innermost = !TAKE(kinds_seen[code_row_at(costs, id)->kind], true);

		if (loader->last_counted.items[node->row] != readings)
			loader->frame_ns.items[loader->stacks->nodes.items[id].frame_id] +=
				readings->weight;
		add_to_row(loader, node->row, readings, is_innermost);
		add_to_row(loader, node->line_row, readings, is_innermost);
	}
	code_chain_for_each(id, costs, costs->nodes[readings->stack_id].chain)
		code_sum_add(&costs->chains.items[id].total, readings);
}

/*
 * Overloads and partial specializations share a row, which shows the place of the dearest. A
 * function of a script shows its first line, or else the first that was seen to run.
 */
static void choose_places(struct loader *loader)
{
	struct code_costs *costs = loader->costs;
	AUTO_FREE int64_t *most_ns = xcalloc(costs->rows.count, sizeof(*most_ns));

	for (size_t id = 1; id < loader->frame_ns.count; id++) {
		const struct frame_row *frame = &loader->stacks->frames.items[id];
		int64_t ns = loader->frame_ns.items[id];

		if (!ns || !frame->file_id || frame->kind == FRAME_HEADER)
			continue;

		uint32_t index = row_of(loader, frame);
		struct code_row *row = &costs->rows.items[index];

		if (frame->kind == FRAME_SCRIPT) {
			uint32_t line = frame->first_line ?: frame->line;

			if (line && (!row->line || line < row->line))
				row->line = line;
			continue;
		}
		if (ns <= most_ns[index])
			continue;
		most_ns[index] = ns;
		row->file = db_string(costs->scope->db, frame->file_id);
		row->line = frame->line;
		row->last_line = frame->last_line;
	}
}

static void choose_chains(struct code_costs *costs)
{
	for (size_t id = 1; id < costs->chains.count; id++) {
		const struct code_chain *chain = &costs->chains.items[id];
		uint32_t *dearest = &costs->rows.items[chain->row].dearest_chain;

		if (chain->total.ns > costs->chains.items[*dearest].total.ns)
			*dearest = id;
	}
}

static int compare_processes(const void *a, const void *b)
{
	const struct stack_weight *left = a, *right = b;

	return COMPARE(left->process_id, right->process_id) ?:
		       COMPARE(left->stack_id, right->stack_id);
}

static void loader_deinit(struct loader *loader)
{
	dict_deinit(&loader->row_keys);
	dict_deinit(&loader->chain_keys);
	vec_deinit(&loader->depths);
	vec_deinit(&loader->frame_ns);
	vec_deinit(&loader->last_counted);
	vec_deinit(&loader->path);
}

struct error *code_costs_load(struct scope *scope, struct code_costs *costs)
{
	costs->scope = scope;
	costs->weights = (struct weights){ WEIGHT_CODE, .per_process = true };
	vec_resize(&costs->rows, 1);
	vec_resize(&costs->chains, 1);
	if (!weights_exist(scope, WEIGHT_CODE))
		return NULL;
	TRY(weights_collect(scope, &costs->weights));
	vec_sort(&costs->weights.entries, compare_processes);

	AUTO(loader_deinit) struct loader loader = { costs, scope->stacks };

	costs->nodes = xcalloc(scope->stacks->nodes.count, sizeof(*costs->nodes));
	vec_resize(&loader.depths, scope->stacks->nodes.count);
	vec_resize(&loader.frame_ns, scope->stacks->frames.count);
	vec_for_each(readings, &costs->weights.entries) {
		describe_stack(&loader, readings->stack_id);
		if (loader.depths.items[readings->stack_id] > MAX_DEPTH)
			return db_damaged(scope->db, "a code sample has too many frames");
		add_readings(&loader, readings);
		if (!readings->stack_id) {
			costs->dropped_readings += readings->samples;
			costs->dropped_ns += readings->weight;
		}
	}
	choose_places(&loader);
	choose_chains(costs);
	return db_lookup_error(scope->db);
}

void code_costs_deinit(struct code_costs *costs)
{
	weights_deinit(&costs->weights);
	vec_deinit(&costs->rows);
	vec_deinit(&costs->chains);
	free(costs->nodes);
}

static int64_t rank_ns(const struct code_row *row)
{
	return code_kind_ranks_by_self(row->kind) ? row->self_ns : row->total.ns;
}

/* Of rows that cost the same in all, the outer was met first. */
static int compare_rows(const void *a, const void *b)
{
	const struct code_row *left = *(const struct code_row *const *)a;
	const struct code_row *right = *(const struct code_row *const *)b;

	return COMPARE(rank_ns(right), rank_ns(left))		?:
		       COMPARE(right->total.ns, left->total.ns) ?:
								  COMPARE(left, right);
}

code_row_vec code_ranked_rows(const struct code_costs *costs, enum frame_kind kind)
{
	code_row_vec rows = {};

	vec_for_each(row, &costs->rows)
		if (row->kind == kind)
			vec_push(&rows, row);
	vec_sort(&rows, compare_rows);
	return rows;
}
