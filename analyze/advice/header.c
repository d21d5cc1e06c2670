/* Advice of the kind `header`: precompile these, cut this include, or mend a precompiled header. */
#include "analyze/advice/code.h"
#include "analyze/code/cuts.h"
#include "analyze/code/precompile.h"
#include "analyze/code/words.h"
#include "base/path.h"
#include "toolchain/headers.h"

#define MIN_SHARE 0.04

/* Higher, since readings cannot show every use of a header. */
#define MIN_SHARE_TO_CUT 0.08
#define MIN_COMPILES_TO_CUT 3

/* A compile that spends this share of what making a precompiled header took is not using it. */
#define MIN_SHARE_OF_MAKING 0.15

static char *header_name(const struct code_costs *costs, uint32_t row)
{
	struct text name = {};

	code_add_header(&name, costs->scope, costs->rows.items[row].name);
	return text_take(&name);
}

/* The steps that made precompiled headers, by the file name of the header. */
static void find_makers(const struct review *review, struct dict *makers)
{
	forest_for_each(process, review->forest) {
		const char *output = db_string(review->forest->db, process->output_id);
		size_t length = output ? header_precompiled_length(output) : 0;

		if (length && !dict_find(makers, path_base(output), length))
			dict_at(makers, path_base(output), length)->value.number = process->id;
	}
}

static uint32_t maker_of(const struct dict *makers, const char *header)
{
	const struct dict_entry *maker = dict_find_string(makers, path_base(header));

	return maker ? maker->value.number : 0;
}

/* The time that one compile spent parsing one header that it includes itself. */
struct parse {
	uint32_t process_id, row;
	int64_t ns;
	bool despite_precompiled; /* the probe found the precompiled header's file */
};

typedef VEC(struct parse) parse_vec;

static parse_vec find_parses(const struct code_costs *costs)
{
	AUTO(dict_deinit) struct dict keys = {};
	parse_vec parses = {};

	vec_for_each(readings, &costs->weights.entries) {
		const struct code_node *node = &costs->nodes[readings->stack_id];
		uint32_t key[] = { readings->process_id, 0 };

		code_chain_for_each(id, costs, node->chain) key[1] = costs->chains.items[id].row;
		if (!key[1] || (node->stage != CODE_PARSING && node->stage != CODE_PARSING_AGAIN))
			continue;

		uint32_t index = dict_at(&keys, key, sizeof(key))->index;

		vec_resize(&parses, keys.entries.count);
		parses.items[index].process_id = key[0];
		parses.items[index].row = key[1];
		parses.items[index].ns += readings->weight;
		parses.items[index].despite_precompiled |= node->stage == CODE_PARSING_AGAIN;
	}
	return parses;
}

static bool was_needless(const struct review *review, const struct code_costs *costs,
			 const struct dict *makers, const struct parse *parse)
{
	const struct steps *steps = review->steps;
	uint32_t maker = maker_of(makers, costs->rows.items[parse->row].name);

	return parse->despite_precompiled ||
	       (maker && steps_end_ns(steps, maker) <= steps_start_ns(steps, parse->process_id) &&
		!header_precompiled_length(
			db_string(review->forest->db, review->forest->processes[parse->process_id].output_id) ?:
				"") &&
		parse->ns >= steps->places[maker].cpu_ns * MIN_SHARE_OF_MAKING);
}

static void report_unused(struct review *review, const struct code_costs *costs, uint32_t row,
			  const struct code_sum *wasted)
{
	AUTO_FREE char *name = header_name(costs, row);
	int64_t gain_ns = wasted->ns * (1 - PRECOMPILED_LOAD_SHARE);
	struct finding finding = { .gain_ns = review_wall_ns(review, gain_ns),
				   wasted->last_process_id };

	finding.message = xasprintf("%s was precompiled, but %s compile%s rejected the precompiled "
				    "header or did not use it.",
				    name, format_count(wasted->processes).text,
				    plural(wasted->processes));
	finding.evidence = xasprintf("Parsing it again took %s of CPU.",
				     format_duration(wasted->ns).text);
	finding.next_step = xstrdup(
		"Add -Winvalid-pch, and the compiler will say what it objects to. Make it with the "
		"same flags as the sources, and include it before anything else, as -include does.");
	review_add(review, finding);
}

/* Marks in `left_out`, by process id, the compiles that have a precompiled header to mend. */
static void check_unused(struct review *review, const struct code_costs *costs, bool *left_out)
{
	AUTO_FREE struct code_sum *wasted = xcalloc(costs->rows.count, sizeof(*wasted));
	AUTO_VEC parse_vec parses = find_parses(costs);
	AUTO(dict_deinit) struct dict makers = {};

	find_makers(review, &makers);
	vec_for_each(parse, &parses)
		if (was_needless(review, costs, &makers, parse)) {
			left_out[parse->process_id] = true;
			code_sum_add(&wasted[parse->row],
				     &(struct stack_weight){ .process_id = parse->process_id,
							     .weight = parse->ns });
		}
	/* It is a mistake, and so worth telling even if it costs little. */
	for (uint32_t row = 1; row < costs->rows.count; row++)
		if (review_matters(review, review_wall_ns(review, wasted[row].ns), 0))
			report_unused(review, costs, row, &wasted[row]);
}

static void report_plan(struct review *review, const struct code_costs *costs,
			const struct precompile_plan *plan)
{
	struct finding finding = { .gain_ns = review_wall_ns(review, plan->gain_ns),
				   plan->first_process_id };
	const struct process_row *first = &review->forest->processes[plan->first_process_id];
	const char *example = db_string(review->forest->db, first->output_id) ?:
				      db_string(review->forest->db, first->source_id);
	AUTO_TEXT struct text names = {};

	vec_for_each(row, &plan->headers) {
		text_add(&names, names.count ? ", " : "");
		code_add_header(&names, costs->scope, costs->rows.items[*row].name);
	}
	finding.message = xasprintf("Precompile %s.", text_string(&names));
	finding.evidence = xasprintf(
		"%s compiles, with flags like those for %s, spent %s of CPU parsing the same headers. "
		"One precompiled header would save about %s of that.",
		format_count(plan->compiles).text, steps_short_path(review->steps, example),
		format_duration(plan->parsing_ns).text, format_duration(plan->gain_ns).text);
	finding.next_step = xstrdup(
		"Include the headers in a new pch.h, compile it with the same flags into pch.h.gch, "
		"and add -include pch.h to those compiles. In CMake, list them in "
		"target_precompile_headers; in Meson, name pch.h in cpp_pch or c_pch.");
	review_add(review, finding);
}

static void report_cut(struct review *review, const struct code_costs *costs,
		       const struct include_cut *cut)
{
	const struct code_chain *chain = &costs->chains.items[cut->chain];
	struct finding finding = { .gain_ns = review_wall_ns(review, cut->gain_ns),
				   cut->total.last_process_id };
	AUTO_FREE char *name = header_name(costs, chain->row);
	AUTO_TEXT struct text place = {};

	code_add_place(&place, costs->scope, code_chain_header(costs, chain->outer), chain->line);
	finding.message = xasprintf("%s brings %s into %s compiles.", place.items, name,
				    format_count(cut->total.processes).text);
	finding.evidence = xasprintf(
		"It took %s of CPU there, and %s of them %s seen to use its templates or functions. "
		"Without the #include, up to %s would go.",
		format_duration(cut->total.ns).text,
		cut->users ? format_count(cut->users).text : "none",
		cut->users > 1 ? "were" : "was", format_duration(cut->gain_ns).text);
	finding.next_step =
		xasprintf("Move the #include into the sources that need %s. If the "
			  "header itself needs it, move that part into a header of its own.",
			  name);
	review_add(review, finding);
}

struct error *check_headers(struct review *review, const struct code_costs *costs)
{
	if (costs->chains.count <= 1)
		return NULL;

	AUTO_FREE bool *left_out = xcalloc(review->forest->process_count + 1, sizeof(*left_out));

	check_unused(review, costs, left_out);

	AUTO(precompile_plans_deinit)
	precompile_plan_vec plans = precompile_plans(costs, left_out);
	AUTO_VEC include_cut_vec cuts = include_cuts(costs);

	vec_for_each(plan, &plans)
		if (code_gain_matters(review, plan->gain_ns, MIN_SHARE))
			report_plan(review, costs, plan);
	vec_for_each(cut, &cuts)
		if (cut->total.processes >= MIN_COMPILES_TO_CUT &&
		    cut->users <= cut->total.processes / 2 &&
		    code_gain_matters(review, cut->gain_ns, MIN_SHARE_TO_CUT))
			report_cut(review, costs, cut);
	return db_lookup_error(review->forest->db);
}
