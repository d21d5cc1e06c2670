/* Loading a run and its baselines, of which only those that are comparable are used. */
#pragma once

#include "analyze/diff/changes.h"

/*
 * Set diff->request, which needs a baseline, diff->options and diff->kinds, with the rest zeroed.
 * The new run's recording stays the caller's. Call diff_deinit even after an error.
 */
struct error *diff_load(struct diff *diff, struct db *new_run);

void diff_deinit(struct diff *diff);
#define AUTO_DIFF AUTO(diff_deinit)
