/* What failed, what to fix first and what cost most, in a few lines each. */
#pragma once

#include "analyze/browse/facts.h"
#include "tree/scope.h"

/* The first line of each answer has a label, and the rest have "". The scope needs FOREST_ALL. */
struct error *answers_find(const struct scope *scope, fact_vec *answers);
