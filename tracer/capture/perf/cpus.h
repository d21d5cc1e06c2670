/* The CPUs on which the workload may run, each of which needs perf events of its own. */
#pragma once

#include "base/vec.h"

#define MAX_CPUS 8192 /* the kernel's largest NR_CPUS */

struct cpu {
	int number;
	uint32_t pmu_type; /* which of a hybrid processor's PMUs it has, or else 0 */
	bool usable; /* the scheduler would run us on it, so it is certain to exist */
};

typedef VEC(struct cpu) cpu_vec;

/* Lists those that are online by the word of sysfs, and those that are usable. */
void cpus_list(cpu_vec *cpus);

/* Whether a list such as "0-3,8,10-11" holds the number. */
bool cpu_list_contains(const char *list, int number);
