/* Matching the steps of two builds by source and output, never by pid or order. */
#pragma once

#include "analyze/diff/changes.h"

/* Adds a row for each step, with its costs and its changed flags. */
struct error *diff_steps(struct diff *diff, struct changes *changes);
