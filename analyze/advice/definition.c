/* Advice of the kinds `template` and `function`: one that many compiles repeat, or one dear one. */
#include "analyze/advice/code.h"
#include "analyze/code/words.h"

#define MAX_FINDINGS 3
#define MIN_COMPILES_TO_SHARE 3
#define MIN_SHARE_IF_REPEATED 0.03
#define MIN_SHARE_IF_ALONE 0.1

/* An optimizing compiler takes well under this for a line of ordinary code. */
#define DEAR_LINE_NS (5 * NS_PER_MS)

/* The readings that are charged to one template or function. */
struct suspect {
	uint32_t row;
	struct code_sum sum;
	const char *pass; /* the innermost one that took the most time */
	int64_t pass_ns;
	const struct frame_row
		*use; /* the line of a header that asked for the most of it, or NULL */
	int64_t use_ns;
	int64_t generating_ns; /* in making code, rather than in parsing or instantiating */
};

/*
 * The outermost row of the kind in a stack, or 0. The compiling of an instance goes to its
 * template, and what a library's header instantiates for itself is that header's cost.
 */
static uint32_t charged_row(const struct code_costs *costs, uint32_t stack_id, enum frame_kind kind)
{
	uint32_t chain = costs->nodes[stack_id].chain, outermost = 0;

	if (chain && code_is_installed(costs->scope, code_chain_header(costs, chain)))
		return 0;
	stack_for_each(id, costs->scope->stacks, stack_id) {
		enum frame_kind own = code_row_at(costs, id)->kind;

		if (own == FRAME_TEMPLATE || own == FRAME_FUNCTION)
			outermost = costs->nodes[id].row;
	}
	return costs->rows.items[outermost].kind == kind ? outermost : 0;
}

/* The node of the innermost frame of a kind, or 0. */
static uint32_t innermost(const struct code_costs *costs, uint32_t stack_id, enum frame_kind kind)
{
	stack_for_each(id, costs->scope->stacks, stack_id)
		if (code_row_at(costs, id)->kind == kind)
			return id;
	return 0;
}

static void examine(const struct code_costs *costs, struct suspect *suspect)
{
	const struct stacks *stacks = costs->scope->stacks;
	enum frame_kind kind = costs->rows.items[suspect->row].kind;
	AUTO(map_deinit) struct map ns_by_pass = {}, ns_by_use = {};

	vec_for_each(readings, &costs->weights.entries) {
		if (charged_row(costs, readings->stack_id, kind) != suspect->row)
			continue;

		uint32_t pass = innermost(costs, readings->stack_id, FRAME_PASS);
		uint32_t header = innermost(costs, readings->stack_id, FRAME_HEADER);
		const struct frame_row *use = stacks_frame(stacks, header);
		int64_t pass_ns = map_at(&ns_by_pass, costs->nodes[pass].row)->number +=
			readings->weight;
		int64_t use_ns =
			map_at(&ns_by_use, map_pair(costs->nodes[header].row, use->line))->number +=
			readings->weight;

		if (costs->nodes[readings->stack_id].stage == CODE_GENERATING)
			suspect->generating_ns += readings->weight;
		if (pass_ns > suspect->pass_ns) {
			suspect->pass_ns = pass_ns;
			suspect->pass = code_row_at(costs, pass)->name;
		}
		if (use->line && use_ns > suspect->use_ns) {
			suspect->use_ns = use_ns;
			suspect->use = use;
		}
	}
}

static bool is_repeated(const struct suspect *suspect)
{
	return suspect->sum.processes >= MIN_COMPILES_TO_SHARE;
}

static bool is_slow_to_instantiate(const struct code_row *row, const struct suspect *suspect)
{
	return row->kind == FRAME_TEMPLATE && suspect->generating_ns < suspect->sum.ns / 2;
}

/* Of repeated work, one compile's must remain. */
static int64_t gain_ns(const struct suspect *suspect)
{
	return suspect->sum.ns -
	       (is_repeated(suspect) ? suspect->sum.ns / suspect->sum.processes : 0);
}

/* A static function of one name in many sources has a row for each, so this one is in a header. */
static const char *next_step(const struct code_row *row, const struct suspect *suspect)
{
	if (row->kind == FRAME_FUNCTION && is_repeated(suspect))
		return "Define it in one source file, and leave only its declaration in the header.";
	if (is_repeated(suspect))
		return "Where the arguments are the same, declare the instance `extern template` in "
		       "the header and instantiate it in one source file, or use it only behind an "
		       "ordinary function.";
	if (is_slow_to_instantiate(row, suspect))
		return "Give it fewer distinct arguments, move what does not depend on them out of it, "
		       "or replace its recursion by a constexpr function or a fold expression.";
	if (row->kind == FRAME_TEMPLATE)
		return "Move what does not depend on its arguments into an ordinary function, so that "
		       "each instance is smaller.";
	return "Split it into smaller functions, turn repeated statements into a loop over a table, or "
	       "keep what it calls from being inlined. If its speed does not matter, compile it with "
	       "less optimization.";
}

static char *describe(const struct code_costs *costs, const struct suspect *suspect)
{
	const struct code_row *row = &costs->rows.items[suspect->row];
	struct text text = {};

	text_add(&text, row->name);
	if (row->file) {
		text_add(&text, " (");
		code_add_place(&text, costs->scope, row->file, row->line);
		text_add(&text, ")");
	}
	if (is_repeated(suspect))
		text_printf(&text, " is %s again in each of %s compiles.",
			    row->kind == FRAME_TEMPLATE ? "instantiated" : "compiled",
			    format_count(suspect->sum.processes).text);
	else
		text_printf(&text, " is slow to %s.",
			    is_slow_to_instantiate(row, suspect) ? "instantiate" : "compile");
	return text_take(&text);
}

static char *give_evidence(const struct scope *scope, const struct code_row *row,
			   const struct suspect *suspect)
{
	int64_t lines = row->line && row->last_line >= row->line ? row->last_line - row->line + 1 :
								   0;
	struct text text = {};

	text_printf(&text, "It took %s of CPU", format_duration(suspect->sum.ns).text);
	if (lines)
		text_printf(&text, " for %s%s line%s",
			    suspect->sum.ns / suspect->sum.processes / lines >= DEAR_LINE_NS ?
				    "only " :
				    "",
			    format_count(lines).text, plural(lines));
	if (suspect->pass)
		text_printf(&text, ". The dearest pass was \"%s\", with %s", suspect->pass,
			    format_duration(suspect->pass_ns).text);
	if (suspect->use) {
		text_add(&text, ". Its use at ");
		code_add_place(&text, scope, db_string(scope->db, suspect->use->file_id),
			       suspect->use->line);
		text_printf(&text, " accounts for %s", format_duration(suspect->use_ns).text);
	}
	text_add(&text, ".");
	return text_take(&text);
}

static int compare_gains(const void *a, const void *b)
{
	const struct suspect *left = a, *right = b;

	return COMPARE(gain_ns(right), gain_ns(left)) ?: COMPARE(left->row, right->row);
}

static struct error *check_definitions(struct review *review, const struct code_costs *costs,
				       enum frame_kind kind)
{
	AUTO_VEC VEC(struct suspect) suspects = {};
	size_t found = 0;

	vec_resize(&suspects, costs->rows.count);
	vec_for_each(readings, &costs->weights.entries) {
		uint32_t row = charged_row(costs, readings->stack_id, kind);

		suspects.items[row].row = row;
		if (row)
			code_sum_add(&suspects.items[row].sum, readings);
	}
	vec_sort(&suspects, compare_gains);
	vec_for_each(suspect, &suspects) {
		const struct code_row *row = &costs->rows.items[suspect->row];
		double share = is_repeated(suspect) ? MIN_SHARE_IF_REPEATED : MIN_SHARE_IF_ALONE;

		if (!code_gain_matters(review, gain_ns(suspect), share) || found++ >= MAX_FINDINGS)
			continue;
		examine(costs, suspect);
		review_add(review, (struct finding){
					   .gain_ns = review_wall_ns(review, gain_ns(suspect)),
					   .process_id = suspect->sum.last_process_id,
					   .message = describe(costs, suspect),
					   .evidence = give_evidence(costs->scope, row, suspect),
					   .next_step = xstrdup(next_step(row, suspect)),
				   });
	}
	return NULL;
}

struct error *check_templates(struct review *review, const struct code_costs *costs)
{
	return check_definitions(review, costs, FRAME_TEMPLATE);
}

struct error *check_functions(struct review *review, const struct code_costs *costs)
{
	return check_definitions(review, costs, FRAME_FUNCTION);
}
