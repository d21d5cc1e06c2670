/*
 * Where a process has its code. Without perf, nothing says when a library is
 * loaded or unloaded, so each sample checks the mappings that it leads into. Reading them all again
 * is rationed, so that the cost of a sample does not grow with their number.
 */
#pragma once

#include "tracer/capture/ptrace/tracee/tracee.h"

/* Each owns its path. */
typedef VEC(struct mapped_file) mapping_vec;

/*
 * Copies the thread's stack into tracer->memory, and adds to `changed` the mappings that the
 * recorder has yet to be told of. `cpu_ns` is the sample's weight.
 */
void code_map_take_stack(struct tracer *tracer, const struct tracee *tracee,
			 const struct registers *registers, int64_t cpu_ns, mapping_vec *changed);

/* For an exec, and for the end. */
void code_map_forget(struct traced_process *process);
