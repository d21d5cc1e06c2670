/* How many CPUs the selected processes used, and waited for, over time. */
#pragma once

#include "analyze/load/slices.h"
#include "base/vec.h"

#define CPU_LOAD_FOREST_PARTS FOREST_QUEUED

/* CPU time that a process used at some time between two readings. */
struct burst {
	uint32_t process_id;
	int64_t start_ns, end_ns, cpu_ns;
};

struct cpu_load {
	struct slices slices;
	double *busy; /* by slice: the average number of threads on a CPU */
	double *queued; /* by slice: that of threads in the run queue */
	double *held; /* by slice: that of threads that the recorder had stopped */
	bool held_known; /* for any process */
	VEC(struct burst) bursts;
};

/* Call cpu_load_deinit even after an error. */
struct error *cpu_load_read(const struct scope *scope, size_t slice_count, struct cpu_load *out);

/* Divides the same span into another number of slices. */
void cpu_load_reslice(struct cpu_load *load, const struct scope *scope, size_t slice_count);
void cpu_load_deinit(struct cpu_load *load);
#define AUTO_CPU_LOAD AUTO(cpu_load_deinit)
