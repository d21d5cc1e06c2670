/* How much of the CPU time the samples of a profile stand for, and how whole their stacks are. */
#pragma once

#include "analyze/options.h"
#include "tree/weights.h"

void coverage_print(const struct options *options, const struct scope *scope,
		    const struct weights *weights);
