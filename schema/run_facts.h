/* What follows from a run's row, for the recorder's closing summary and the reports alike. */
#pragma once

#include "base/text.h"
#include "base/units.h"
#include "schema/rows.h"

/* The CPUs that the run could keep busy: the machine's, cut by a quota. 1 if neither is known. */
double run_usable_cpus(const struct run_row *run);

/* The memory that it could fill: the machine's, cut by a limit. UNKNOWN if neither is known. */
int64_t run_usable_memory_bytes(const struct run_row *run);

/* "1 CPU", "8 CPUs" or "0.25 CPUs". */
struct figure format_cpus(double cpus);

/* Appends "exit 2, 10.00 s wall, 9.50 s CPU". `cpu_ns` may be UNKNOWN. */
void run_describe(struct text *out, const struct run_row *run, int64_t wall_ns, int64_t cpu_ns);

/* Appends ", 1.9 of 2 CPUs busy", if the figures are known. `cpu_ns` is that of the whole run. */
void run_describe_load(struct text *out, const struct run_row *run, int64_t wall_ns,
		       int64_t cpu_ns);

/*
 * Appends "a quota of 0.5 CPUs on a machine with 8, throttled for 3.20 s, 256 MiB of memory, 1 OOM
 * kill", or those parts that apply. It appends nothing if the run had the whole machine.
 */
void run_describe_limits(struct text *out, const struct run_row *run);
