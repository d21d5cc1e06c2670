/* Lines of the project's headers that include a dear library header which few compiles use. */
#pragma once

#include "analyze/code/costs.h"

struct include_cut {
	uint32_t chain; /* one that ends with the line */
	struct code_sum total;
	int64_t users; /* compiles that were seen to instantiate or compile something of it */
	int64_t gain_ns; /* of CPU time: what no other #include would bring in, in the other
			    compiles */
};

typedef VEC(struct include_cut) include_cut_vec;

/* Looks at the few dearest such lines. */
include_cut_vec include_cuts(const struct code_costs *costs);
