/* Running the checks that share the probes' readings. */
#include "analyze/advice/code.h"

static const struct {
	const char *kind;
	struct error *(*run)(struct review *review, const struct code_costs *costs);
} checks[] = {
	{ "header", check_headers },
	{ "template", check_templates },
	{ "function", check_functions },
	{ "flag", check_flags },
};

struct error *check_code(struct review *review)
{
	AUTO_CODE_COSTS struct code_costs costs = {};

	/* The scope keeps the stacks once they are loaded, and is otherwise unchanged. */
	TRY(code_costs_load((struct scope *)review->steps->scope, &costs));
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		review->kind = checks[i].kind;
		TRY(checks[i].run(review, &costs));
	}
	return NULL;
}
