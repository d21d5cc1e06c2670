/* The readings in a scope, added up by the header, function, line or the like that they name. */
#pragma once

#include "tree/weights.h"

/* No frame is of this kind: a frame of a script has one row for its function, and one of these. */
#define CODE_LINE FRAME_KIND_COUNT

/* The kinds that have rows. */
#define FIRST_CODE_KIND FRAME_HEADER
#define LAST_CODE_KIND CODE_LINE

static inline bool code_kind_is_interpreted(enum frame_kind kind)
{
	return kind == FRAME_MACRO || kind == FRAME_SCRIPT || kind == CODE_LINE;
}

/* Indexed by kind. */
extern const char *const code_kind_names[LAST_CODE_KIND + 1];

/* A sum over readings. */
struct code_sum {
	int64_t ns, readings;
	int64_t processes; /* in which a reading found it */
	uint32_t last_process_id;
};

/* Readings must come process by process. */
void code_sum_add(struct code_sum *sum, const struct stack_weight *readings);

struct code_row {
	enum frame_kind kind;
	const char *name, *file; /* `file` may be NULL. Both last as long as the scope. */
	uint32_t line, last_line; /* of its dearest definition; 0 if not known */
	struct code_sum total;
	int64_t self_ns, self_readings; /* with no other frame of its kind inside it */
	uint32_t dearest_chain; /* for a header */
};

/* One way in which a header is reached from a source file. */
struct code_chain {
	uint32_t row; /* of the header */
	uint32_t outer; /* the chain of the header that includes it, or 0 if the source does */
	uint32_t line; /* of the #include in that header, or 0 */
	struct code_sum total;
};

enum code_stage { CODE_OTHER_STAGE, CODE_PARSING, CODE_PARSING_AGAIN, CODE_GENERATING };

/* What one node of the stacks stands for. */
struct code_node {
	uint32_t row; /* of its own frame */
	uint32_t line_row; /* of that frame's line, in a script */
	uint32_t chain; /* of the innermost header up to it */
	enum code_stage stage;
	bool is_known;
};

/* Item 0 of `rows` and of `chains` stands for none. */
struct code_costs {
	struct scope *scope;
	struct weights weights; /* by process, in the order of their ids */
	int64_t dropped_readings, dropped_ns;
	VEC(struct code_row) rows;
	VEC(struct code_chain) chains; /* each after its outer one */
	struct code_node *nodes; /* by stack id, for the stacks of `weights` and their ancestors */
};

/* Fills a zeroed one. Finding no reading is no error. Call code_costs_deinit even after an error.
 */
struct error *code_costs_load(struct scope *scope, struct code_costs *costs);
void code_costs_deinit(struct code_costs *costs);
#define AUTO_CODE_COSTS AUTO(code_costs_deinit)

static inline const struct code_row *code_row_at(const struct code_costs *costs, uint32_t stack_id)
{
	return &costs->rows.items[costs->nodes[stack_id].row];
}

static inline const char *code_chain_header(const struct code_costs *costs, uint32_t chain)
{
	return costs->rows.items[costs->chains.items[chain].row].name;
}

/* Declares `id` as the chain and then each outer one. */
#define code_chain_for_each(id, costs, innermost) \
	for (uint32_t id = (innermost); id; id = (costs)->chains.items[id].outer)

typedef VEC(const struct code_row *) code_row_vec;

/* Passes, and a script's functions and lines, are ranked by their own time and not their total. */
static inline bool code_kind_ranks_by_self(enum frame_kind kind)
{
	return kind == FRAME_PASS || kind == FRAME_SCRIPT || kind == CODE_LINE;
}

/* The rows of one kind, dearest first. */
code_row_vec code_ranked_rows(const struct code_costs *costs, enum frame_kind kind);
