/* Whether the difference in a row is beyond noise. */
#pragma once

#include "analyze/diff/changes.h"

/* Adds the old cost of the row to the history. */
void judge_remember(struct diff *diff, enum diff_by by, const struct change *row);

/* Turns the old cost into the mean of all baselines, and sets what follows it in the row. */
void judge_change(const struct diff *diff, const struct changes *changes, struct change *row);
