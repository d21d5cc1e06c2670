/* Keys that survive a move of the project, and the sentences of a diff. */
#include "analyze/code/compare.h"

#include "analyze/code/words.h"
#include "base/path.h"
#include "base/units.h"

/* A header's change is left to another's sentence if that accounts for this much of it. */
#define EXPLAINED_SHARE 0.6

#define MIN_READINGS_IN_A_FILE 2

static void add_key(struct text *key, const struct scope *scope, const struct code_row *row)
{
	text_printf(key, "%s ", code_kind_names[row->kind]);
	if (row->kind == FRAME_FUNCTION || code_kind_is_interpreted(row->kind))
		text_printf(key, "%s %s",
			    row->kind == FRAME_MACRO ? path_base(row->name) : row->name,
			    path_base(row->file ?: ""));
	else if (row->kind == FRAME_TEMPLATE)
		text_add(key, row->name);
	else if (code_is_installed(scope, row->name) ||
		 path_below(scope->run->cwd, row->name) != row->name)
		code_add_header(key, scope, row->name);
	else
		text_add(key, path_base(row->name));
}

struct error *code_side_load(struct scope *scope, struct code_side *side)
{
	TRY(code_costs_load(scope, &side->costs));
	side->match_of_row = xcalloc(side->costs.rows.count, sizeof(*side->match_of_row));
	for (size_t i = 1; i < side->costs.rows.count; i++) {
		const struct code_row *row = &side->costs.rows.items[i];
		AUTO_TEXT struct text key = {};

		/* An edit moves every line below it. */
		if (row->kind == FRAME_PASS || row->kind == CODE_LINE)
			continue;
		add_key(&key, scope, row);

		const struct dict_entry *entry = dict_at_string(&side->keys, key.items);

		if (entry->index == side->matches.count)
			vec_push(&side->matches, (struct code_match){ entry->key, row });

		struct code_match *match = &side->matches.items[entry->index];
		bool by_self = code_kind_is_interpreted(row->kind);

		side->match_of_row[i] = entry->index;
		/* A script's own time is compared, or each of its callers would change with it. */
		match->total.ns += by_self ? row->self_ns : row->total.ns;
		match->total.readings += by_self ? row->self_readings : row->total.readings;
		match->total.processes = MAX(match->total.processes, row->total.processes);
		if (row->total.ns > match->row->total.ns)
			match->row = row;
	}
	return NULL;
}

void code_side_deinit(struct code_side *side)
{
	code_costs_deinit(&side->costs);
	vec_deinit(&side->matches);
	dict_deinit(&side->keys);
	free(side->match_of_row);
}

static const struct code_match *find(const struct code_side *side, const char *key)
{
	static const struct code_match absent;
	const struct dict_entry *entry = dict_find_string(&side->keys, key);

	return entry ? &side->matches.items[entry->index] : &absent;
}

/* The side on which some code costs more, and the other. */
struct sides {
	const struct code_side *dearer, *cheaper;
};

static const struct code_match *match_of(const struct code_side *side, uint32_t row)
{
	return &side->matches.items[side->match_of_row[row]];
}

static int64_t excess_ns(struct sides sides, const struct code_match *match)
{
	return match->total.ns - find(sides.cheaper, match->key)->total.ns;
}

/* Whether one header that it includes accounts for its change. */
static bool is_told_by_inner(struct sides sides, const struct code_match *match)
{
	const struct code_costs *costs = &sides.dearer->costs;

	vec_for_each(chain, &costs->chains)
		if (chain->outer &&
		    match_of(sides.dearer, costs->chains.items[chain->outer].row) == match &&
		    excess_ns(sides, match_of(sides.dearer, chain->row)) >=
			    excess_ns(sides, match) * EXPLAINED_SHARE)
			return true;
	return false;
}

static bool is_on_one_side(struct sides sides, const struct code_match *match)
{
	return !find(sides.cheaper, match->key)->row;
}

/*
 * A library's header is told by its outermost name. One of the project's is told by the innermost
 * that accounts for the change, and then stands for all below it but what it newly includes.
 */
static bool header_is_told_by_another(struct sides sides, const struct code_match *match)
{
	const struct code_costs *costs = &sides.dearer->costs;

	code_chain_for_each(id, costs, costs->chains.items[match->row->dearest_chain].outer)
	{
		const struct code_match *outer = match_of(sides.dearer,
							  costs->chains.items[id].row);

		if (code_is_installed(costs->scope, outer->row->name))
			return true;
		if (excess_ns(sides, outer) >= excess_ns(sides, match) * EXPLAINED_SHARE &&
		    is_on_one_side(sides, outer) >= is_on_one_side(sides, match) &&
		    !is_told_by_inner(sides, outer))
			return true;
	}
	return !code_is_installed(costs->scope, match->row->name) && is_told_by_inner(sides, match);
}

/* Whether most of its time is spent within another template, or within a library's header. */
static bool definition_is_told_by_another(const struct code_costs *costs,
					  const struct code_row *row)
{
	int64_t enclosed_ns = 0;

	vec_for_each(readings, &costs->weights.entries) {
		uint32_t chain = costs->nodes[readings->stack_id].chain;
		bool within_it = false, enclosed = false;

		stack_for_each(id, costs->scope->stacks, readings->stack_id) {
			const struct code_row *frame = code_row_at(costs, id);

			enclosed = frame != row &&
				   (enclosed || (within_it && frame->kind == FRAME_TEMPLATE));
			within_it |= frame == row;
		}
		if (enclosed || (within_it && chain &&
				 code_is_installed(costs->scope, code_chain_header(costs, chain))))
			enclosed_ns += readings->weight;
	}
	return enclosed_ns >= row->total.ns * EXPLAINED_SHARE;
}

/* With few readings in each file, there are other files in which no reading found it. */
static bool was_seen_in_every_file(const struct code_sum *sum)
{
	return sum->readings >= MIN_READINGS_IN_A_FILE * sum->processes;
}

static void add_spread(struct text *text, const struct code_sum *old, const struct code_sum *new)
{
	int64_t before = old->processes, after = new->processes;

	if (!before)
		text_printf(text, " is new in %s file%s", format_count(after).text, plural(after));
	else if (!after)
		text_printf(text, " is gone from %s file%s", format_count(before).text,
			    plural(before));
	else if (before == after || !was_seen_in_every_file(before < after ? old : new))
		text_printf(text, " in %s file%s", format_count(after).text, plural(after));
	else
		text_printf(text, " is in %s file%s, and was in %s", format_count(after).text,
			    plural(after), format_count(before).text);
}

char *code_describe_change(const struct code_side *old, const struct code_side *new,
			   const char *key)
{
	const struct code_match *before = find(old, key), *after = find(new, key);
	bool grew = after->total.ns >= before->total.ns;
	struct sides sides = { grew ? new : old, grew ? old : new };
	const struct code_match *match = grew ? after : before;
	const struct code_costs *costs = &sides.dearer->costs;
	const struct code_row *row = match->row;
	struct text text = {};

	if (row && code_kind_is_interpreted(row->kind)) {
		text_printf(&text, "%s %s%s", code_kind_names[row->kind], row->name,
			    row->file ? " at " : "");
		code_add_definition(&text, costs->scope, row);
		return text_take(&text);
	}
	if (!row || (row->kind == FRAME_HEADER ? header_is_told_by_another(sides, match) :
						 definition_is_told_by_another(costs, row)))
		return NULL;
	if (row->kind == FRAME_HEADER)
		code_add_header(&text, costs->scope, row->name);
	else
		text_printf(&text, "%s %s", code_kind_names[row->kind], row->name);
	add_spread(&text, &before->total, &after->total);
	if (costs->chains.items[row->dearest_chain].outer) {
		text_add(&text, ", through ");
		code_add_route(&text, costs, row->dearest_chain, ROUTE_BRIEF);
	}
	return text_take(&text);
}
