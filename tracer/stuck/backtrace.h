/* The symbolized stacks of live threads. */
#pragma once

#include "tracer/capture/ptrace/tracing.h"
#include "tracer/probe/script_stack.h"
#include "tracer/stuck/verdict.h"
#include "tracer/symbol/symbolize.h"

/* One return address, or the leaf. */
struct backtrace_frame {
	size_t depth;
	char *module; /* its path, or NULL */
	source_frames calls;
	/* If not 0, the `cycle` frames that end with this one occur `repeats` times in a row. */
	size_t cycle, repeats;
};

struct backtrace {
	const struct process_snapshot *process;
	const struct thread_snapshot *thread;
	VEC(struct backtrace_frame) frames; /* from the leaf outwards */
	size_t omitted; /* frames beyond these */
	enum stack_end end;
	const char *problem; /* why the stack is missing or cut short, if that is known; static */
	script_stack script; /* empty unless the thread is in an interpreter that we can read */
};

typedef VEC(struct backtrace) backtraces;

/*
 * Adds the stack of each thread of each process, but for those that only wait for another in the
 * tree. They point into the diagnosis. `tracing` is NULL, or may hold the threads. Scripts are read
 * only with `probes`.
 */
void backtraces_take(backtraces *out, const struct diagnosis *diagnosis,
		     const struct symbol_options *symbols, struct tracing *tracing, bool probes);
void backtraces_deinit(backtraces *traces);
