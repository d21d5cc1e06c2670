/* The lines above a profile: how much its samples stand for, and what the recording missed. */
#pragma once

#include "analyze/options.h"
#include "tree/coverage.h"

/* The scope's forest needs COVERAGE_FOREST_PARTS. */
void heading_print(const struct options *options, const struct scope *scope,
		   const struct weights *weights);
