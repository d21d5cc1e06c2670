/* What follows from a run's row, for the recorder's closing summary and the reports alike. */
#pragma once

#include "base/text.h"
#include "schema/rows.h"

/* Appends "exit 2, 10.00 s wall, 9.50 s CPU". `cpu_ns` may be UNKNOWN. */
void run_describe(struct text *out, const struct run_row *run, int64_t wall_ns, int64_t cpu_ns);

/* Appends ", 1.9 of 2 CPUs busy", if the figures are known. `cpu_ns` is that of the whole run. */
void run_describe_load(struct text *out, const struct run_row *run, int64_t wall_ns,
		       int64_t cpu_ns);
