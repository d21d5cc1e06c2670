/*
 * How many threads wanted a CPU over time: those that ran, were queued, or were held by the
 * recorder. Other work on the machine changes how that number is divided, but not the number.
 */
#pragma once

#include "analyze/graph/steps.h"
#include "analyze/load/cpu_load.h"

#define READY_FOREST_PARTS (STEPS_FOREST_PARTS | FOREST_USAGE)

/* Returns the average for each slice of the load. The caller frees the array. */
double *ready_threads(const struct steps *steps, const struct cpu_load *load);
