/* The cost of each source file or directory, with a driver's helpers counted in. */
#pragma once

#include "analyze/phases/phases.h"
#include "base/table.h"

/* What the scope must have. */
#define SOURCES_FOREST_PARTS (FOREST_PATHS | FOREST_MEMORY)

enum sources_by { SOURCES_BY_FILE, SOURCES_BY_DIRECTORY };

/*
 * The costliest first. Columns: source, cpu_ns, percent, wall_ns, max_rss_bytes, processes, phase
 * (the leading one), phase_percent, and one for each recorded counter.
 */
struct error *sources_table(struct scope *scope, struct phases *phases, enum sources_by by,
			    struct table **out);
