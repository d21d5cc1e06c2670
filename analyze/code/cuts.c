/* Weighing what removing an #include would save. */
#include "analyze/code/cuts.h"

#include "analyze/code/words.h"

#define LINES_WEIGHED 5

/* The includer and the included, or 0 unless one is the project's and the other a library's. */
static uint64_t line_key(const struct code_costs *costs, uint32_t id)
{
	const struct code_chain *chain = &costs->chains.items[id];

	if (!chain->outer || !code_is_installed(costs->scope, code_chain_header(costs, id)) ||
	    code_is_installed(costs->scope, code_chain_header(costs, chain->outer)))
		return 0;
	return map_pair(costs->chains.items[chain->outer].row, chain->row);
}

static int compare_totals(const void *a, const void *b)
{
	const struct include_cut *left = a, *right = b;

	return COMPARE(right->total.ns, left->total.ns) ?: COMPARE(left->chain, right->chain);
}

/* The names of the headers that were seen only within the header of `row`, that one included. */
static void find_private_headers(const struct code_costs *costs, uint32_t row, struct dict *names)
{
	AUTO_FREE bool *chain_is_within = xcalloc(costs->chains.count, sizeof(bool));
	AUTO_FREE bool *row_is_elsewhere = xcalloc(costs->rows.count, sizeof(bool));

	for (size_t id = 1; id < costs->chains.count; id++) {
		const struct code_chain *chain = &costs->chains.items[id];

		chain_is_within[id] = chain->row == row || chain_is_within[chain->outer];
		row_is_elsewhere[chain->row] |= !chain_is_within[id];
	}
	for (size_t id = 1; id < costs->chains.count; id++)
		if (!row_is_elsewhere[costs->chains.items[id].row])
			dict_at_string(names, code_chain_header(costs, id));
}

/* Whether the readings are in a template or function of those headers, on the project's behalf. */
static bool uses(const struct code_costs *costs, uint32_t stack_id, const struct dict *headers)
{
	uint32_t chain = costs->nodes[stack_id].chain;

	if (chain && code_is_installed(costs->scope, code_chain_header(costs, chain)))
		return false;
	stack_for_each(id, costs->scope->stacks, stack_id) {
		const char *file = code_row_at(costs, id)->file;

		if (file && dict_find_string(headers, file))
			return true;
	}
	return false;
}

static void weigh(const struct code_costs *costs, const uint64_t *keys, struct include_cut *cut)
{
	AUTO(dict_deinit) struct dict private_headers = {};
	struct code_sum users = {};
	int64_t private_ns = 0;

	find_private_headers(costs, costs->chains.items[cut->chain].row, &private_headers);
	vec_for_each(readings, &costs->weights.entries) {
		uint32_t innermost = costs->nodes[readings->stack_id].chain;

		if (uses(costs, readings->stack_id, &private_headers))
			code_sum_add(&users, readings);
		code_chain_for_each(
			id, costs,
			innermost) if (keys[id] == keys[cut->chain] &&
				       dict_find_string(&private_headers,
							code_chain_header(costs, innermost)))
			private_ns += readings->weight;
	}
	cut->users = MIN(users.processes, cut->total.processes);
	cut->gain_ns = private_ns * (1 - (double)cut->users / cut->total.processes);
}

include_cut_vec include_cuts(const struct code_costs *costs)
{
	AUTO_FREE uint64_t *keys = xcalloc(costs->chains.count, sizeof(*keys));
	AUTO(dict_deinit) struct dict lines = {};
	include_cut_vec cuts = {};

	for (size_t id = 1; id < costs->chains.count; id++)
		keys[id] = line_key(costs, id);
	vec_for_each(readings, &costs->weights.entries)
		code_chain_for_each(id, costs, costs->nodes[readings->stack_id].chain)
		{
			if (!keys[id])
				continue;

			uint32_t index = dict_at(&lines, &keys[id], sizeof(*keys))->index;

			if (index == cuts.count)
				vec_push(&cuts, (struct include_cut){ id });
			code_sum_add(&cuts.items[index].total, readings);
		}
	vec_sort(&cuts, compare_totals);
	cuts.count = MIN(cuts.count, LINES_WEIGHED);
	vec_for_each(cut, &cuts)
		weigh(costs, keys, cut);
	return cuts;
}
