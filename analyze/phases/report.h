/* The report of compiler time by phase. */
#pragma once

#include "analyze/phases/phases.h"
#include "base/table.h"

/* What the scope must have for PHASES_BY_SOURCE. */
#define PHASES_FOREST_PARTS FOREST_PATHS

enum phases_by { PHASES_BY_TOOL, PHASES_BY_SOURCE };

/*
 * Columns: tool, phase, cpu_ns, percent (of the tool), samples; by source, also source. It notes on
 * standard error if much of these tools' CPU time was not sampled.
 */
struct error *phases_table(struct scope *scope, struct phases *phases, enum phases_by by,
			   struct table **out);
