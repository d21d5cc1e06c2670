/* Grouping compiles by their flags, and choosing the headers that most of a group parses. */
#include "analyze/code/precompile.h"

#include "analyze/code/words.h"
#include "base/path.h"
#include "toolchain/files.h"
#include "toolchain/flags.h"
#include "toolchain/headers.h"
#include "toolchain/tools.h"

#define MIN_COMPILES 3
#define MAX_HEADERS 12

/* Making a precompiled header takes this many times as long as parsing its headers. */
#define MAKING_FACTOR 3.0

/* The share of the compiles in which a header must have been seen. One of the project's own may
 * declare what clashes in a file that does not include it. */
#define MIN_SHARE_IF_INSTALLED 0.25
#define MIN_SHARE_IF_OWN 0.5

/* A header that adds less than this to the whole is not worth naming. */
#define MIN_SHARE_OF_PARSING 0.02

typedef VEC(const struct stack_weight *) readings_vec;

/* Compiles that could share a precompiled header. */
struct group {
	/* The readings within any header, process by process. */
	readings_vec parsing;
	readings_vec later; /* instantiating and compiling what the headers ask for */
	int64_t compiles;
	uint32_t first_process_id;
};

struct grouping {
	struct text key;
	bool makes_no_object;
};

static void add_flag(void *context, const char *option, const char *value)
{
	struct grouping *grouping = context;

	grouping->makes_no_object |= flag_only_preprocesses(option);
	if (flag_must_match_precompiled(option))
		text_printf(&grouping->key, "%s %s\n", option, value ?: "");
}

/* Returns false for a compile that a precompiled header would not serve. */
static bool describe_compile(const struct scope *scope, uint32_t id, struct grouping *grouping)
{
	const struct forest *forest = scope->forest;
	const struct process_row *process = &forest->processes[id];
	const struct process_row *parent = &forest->processes[process->parent_id];
	bool has_driver = tool_kind(forest->tools[parent->tool_id]) == TOOL_COMPILER;
	const char *source = db_string(scope->db, process->source_id);
	struct argv argv = db_argv(scope->db, (has_driver ? parent : process)->command_id);

	if (!source || file_is_configure_check(source) || file_is_header(source))
		return false;
	/* The suffix stands for the language. */
	text_printf(&grouping->key, "%s\n", strrchr(path_base(source), '.') ?: "");
	command_visit_flags(argv.bytes, argv.size, add_flag, grouping);
	return !grouping->makes_no_object;
}

/* Whether a source may include the chain's header by itself, as it may not a library's parts. */
static bool stands_alone(const struct code_costs *costs, uint32_t chain)
{
	uint32_t outer = costs->chains.items[chain].outer;
	const char *header = code_chain_header(costs, chain);

	if (code_is_installed(costs->scope, header))
		return !header_is_implicit(header) &&
		       (!outer ||
			!code_is_installed(costs->scope, code_chain_header(costs, outer)));
	return !outer && file_is_header(header);
}

/* What is known of one header within one group. */
struct candidate {
	struct code_sum seen;
	uint32_t row, first_chain; /* the first in which it stands alone, or 0 */
	int64_t outermost_ns; /* in which no other candidate encloses it */
};

typedef VEC(struct candidate) candidate_vec;

static struct candidate *candidate_at(candidate_vec *candidates, struct map *by_row, uint32_t row)
{
	int64_t *number = &map_at(by_row, row)->number;

	if (!*number) {
		vec_push(candidates, (struct candidate){ .row = row });
		*number = candidates->count;
	}
	return &candidates->items[*number - 1];
}

static bool is_common(const struct code_costs *costs, const struct group *group,
		      const struct candidate *candidate)
{
	bool installed = code_is_installed(costs->scope, costs->rows.items[candidate->row].name);
	double share = installed ? MIN_SHARE_IF_INSTALLED : MIN_SHARE_IF_OWN;

	return candidate->first_chain &&
	       candidate->seen.processes >= MAX(2, group->compiles * share);
}

static int compare_costs(const void *a, const void *b)
{
	const struct candidate *left = a, *right = b;

	return COMPARE(right->outermost_ns, left->outermost_ns) ?: COMPARE(left->row, right->row);
}

static int compare_order(const void *a, const void *b)
{
	return COMPARE(((const struct candidate *)a)->first_chain,
		       ((const struct candidate *)b)->first_chain);
}

static void choose_headers(const struct code_costs *costs, const struct group *group,
			   u32_vec *headers)
{
	AUTO_VEC candidate_vec candidates = {};
	AUTO(map_deinit) struct map by_row = {};
	int64_t common_ns = 0;
	size_t kept = 0;

	vec_for_each(readings, &group->parsing)
		code_chain_for_each(id, costs, costs->nodes[(*readings)->stack_id].chain)
		{
			struct candidate *candidate = candidate_at(&candidates, &by_row,
								   costs->chains.items[id].row);

			code_sum_add(&candidate->seen, *readings);
			if (!candidate->first_chain && stands_alone(costs, id))
				candidate->first_chain = id;
		}
	vec_for_each(readings, &group->parsing) {
		struct candidate *outermost = NULL;

		code_chain_for_each(id, costs, costs->nodes[(*readings)->stack_id].chain)
		{
			struct candidate *candidate = candidate_at(&candidates, &by_row,
								   costs->chains.items[id].row);

			if (is_common(costs, group, candidate))
				outermost = candidate;
		}
		if (outermost) {
			outermost->outermost_ns += (*readings)->weight;
			common_ns += (*readings)->weight;
		}
	}
	vec_sort(&candidates, compare_costs);
	while (kept < MIN(candidates.count, MAX_HEADERS) &&
	       candidates.items[kept].outermost_ns > common_ns * MIN_SHARE_OF_PARSING)
		kept++;
	candidates.count = kept;
	vec_sort(&candidates, compare_order);
	vec_for_each(candidate, &candidates)
		vec_push(headers, candidate->row);
}

/* Adds to a set of rows all that they were seen to include. */
static void add_included(const struct code_costs *costs, const struct group *group,
			 struct map *rows)
{
	vec_for_each(readings, &group->parsing) {
		uint32_t innermost = costs->nodes[(*readings)->stack_id].chain, outermost = 0;

		code_chain_for_each(id, costs,
				    innermost) if (map_find(rows, costs->chains.items[id].row))
			outermost = id;
		for (uint32_t id = innermost; outermost && id != outermost;
		     id = costs->chains.items[id].outer)
			map_at(rows, costs->chains.items[id].row);
	}
}

static bool passes_through(const struct code_costs *costs, uint32_t chain, const struct map *rows)
{
	code_chain_for_each(id, costs,
			    chain) if (map_find(rows, costs->chains.items[id].row)) return true;
	return false;
}

/* The time that some compiles spent in a set of headers. */
struct spending {
	int64_t total_ns;
	double once_ns; /* in the whole set: a mean that leans to the compiles that have most of it
			 */
};

static struct spending spent_in(const struct code_costs *costs, const readings_vec *all,
				const struct map *rows)
{
	AUTO(map_deinit) struct map ns_by_process = {};
	int64_t total_ns = 0;
	double squares = 0;

	vec_for_each(readings, all)
		if (passes_through(costs, costs->nodes[(*readings)->stack_id].chain, rows))
			map_at(&ns_by_process, (*readings)->process_id)->number +=
				(*readings)->weight;
	map_for_each(slot, &ns_by_process) {
		total_ns += slot->value.number;
		squares += (double)slot->value.number * slot->value.number;
	}
	return (struct spending){ total_ns, squares / MAX(total_ns, 1) };
}

/*
 * Only the parsing is saved. What the headers leave for the end of the file is still done, and now
 * also by the compiles that did not include them.
 */
static void estimate_gain(const struct code_costs *costs, const struct group *group,
			  struct precompile_plan *plan)
{
	AUTO(map_deinit) struct map precompiled = {};

	vec_for_each(row, &plan->headers)
		map_at(&precompiled, *row);
	add_included(costs, group, &precompiled);

	struct spending parsing = spent_in(costs, &group->parsing, &precompiled);
	struct spending later = spent_in(costs, &group->later, &precompiled);
	double users = parsing.total_ns / MAX(parsing.once_ns, 1);
	double added_ns = parsing.once_ns *
				  (MAKING_FACTOR + PRECOMPILED_LOAD_SHARE * group->compiles) +
			  later.total_ns / MAX(users, 1) * MAX(group->compiles - users, 0);

	plan->parsing_ns = parsing.total_ns;
	plan->gain_ns = MAX(parsing.total_ns - added_ns, 0);
}

static void add_plan(const struct code_costs *costs, const struct group *group,
		     precompile_plan_vec *plans)
{
	struct precompile_plan plan = { {}, group->first_process_id, group->compiles };

	choose_headers(costs, group, &plan.headers);
	estimate_gain(costs, group, &plan);
	if (plan.gain_ns)
		vec_push(plans, plan);
	else
		vec_deinit(&plan.headers);
}

typedef VEC(struct group) group_vec;

/*
 * Returns by process id its group, counted from 1, or 0. A compile may be too short for a reading,
 * so every process counts whose tool has one.
 */
static uint32_t *find_groups(const struct code_costs *costs, const bool *left_out,
			     group_vec *groups)
{
	const struct forest *forest = costs->scope->forest;
	uint32_t *numbers = xcalloc(forest->process_count + 1, sizeof(*numbers));
	AUTO_FREE bool *tool_was_read = xcalloc(forest->tool_count + 1, sizeof(bool));
	AUTO(dict_deinit) struct dict keys = {};

	vec_for_each(readings, &costs->weights.entries)
		tool_was_read[readings->tool_id] = true;
	forest_for_each(process, forest) {
		AUTO_VEC struct grouping grouping = {};
		uint32_t id = process->id;

		if (!tool_was_read[process->tool_id] || left_out[id] ||
		    !selection_has(&costs->scope->selection, id) ||
		    !describe_compile(costs->scope, id, &grouping))
			continue;
		numbers[id] = dict_at_string(&keys, text_string(&grouping.key))->index + 1;
		vec_resize(groups, keys.entries.count);
		if (!groups->items[numbers[id] - 1].compiles++)
			groups->items[numbers[id] - 1].first_process_id = id;
	}
	return numbers;
}

precompile_plan_vec precompile_plans(const struct code_costs *costs, const bool *left_out)
{
	AUTO_VEC group_vec groups = {};
	AUTO_FREE uint32_t *numbers = find_groups(costs, left_out, &groups);
	precompile_plan_vec plans = {};

	vec_for_each(readings, &costs->weights.entries) {
		const struct code_node *node = &costs->nodes[readings->stack_id];

		if (!numbers[readings->process_id] || !node->chain)
			continue;

		struct group *group = &groups.items[numbers[readings->process_id] - 1];

		vec_push(node->stage == CODE_PARSING ? &group->parsing : &group->later, readings);
	}
	vec_for_each(each, &groups) {
		if (each->compiles >= MIN_COMPILES)
			add_plan(costs, each, &plans);
		vec_deinit(&each->parsing);
		vec_deinit(&each->later);
	}
	return plans;
}

void precompile_plans_deinit(precompile_plan_vec *plans)
{
	vec_for_each(plan, plans)
		vec_deinit(&plan->headers);
	vec_deinit(plans);
}
