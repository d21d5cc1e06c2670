/* How reports word the CPUs that a run could use, and what else its cgroup allowed. */
#pragma once

#include "base/units.h"
#include "schema/run_facts.h"

/* "1 CPU", "8 CPUs" or "0.25 CPUs". */
struct figure describe_cpus(double cpus);

/* Prints a line about the run's quota and memory limit, if it had either. */
void limits_print(const struct run_row *run);
