/*
 * What a probe is: the code that finds out what one tool is working on. A new one is a file that
 * defines a `struct probe`, and a row in the table of prober.c. All run on the prober's thread,
 * except `wants`.
 */
#pragma once

#include "base/error.h"
#include "tracer/events/inbox.h"
#include "tracer/probe/exports.h"
#include "tracer/probe/reading.h"
#include "tracer/procfs/workload_file.h"

/* A process that a probe wants. It outlasts the probe's state. */
struct probed_process {
	pid_t pid;
	int64_t exec_ns;
	const char *exe, *cwd; /* either may be NULL */
	const char *argv_raw; /* each argument with its NUL */
	size_t argv_size;
	struct inbox *inbox;
	struct exports exports; /* which also leads to its memory */
	struct process_rights rights; /* only for `read_afterwards` */
};

/* A probe has either the three functions that read memory, or `read_afterwards`. */
struct probe {
	/* Asked at every exec, so it must be quick. `program` is the binary's name, with no path.
	 */
	bool (*wants)(const char *program, const struct event_exec *exec);

	/*
	 * An error from either of these ends the probing of the process, and is shown once as a
	 * note. If they leave the memory's walk failed, it is taken for torn and they are called
	 * again. `read` adds frames to the reading, which is not stored if it adds none.
	 */
	struct error *(*open)(const struct probed_process *process, void **state);
	struct error *(*read)(void *state, struct text *reading);
	void (*close)(void *state);

	/*
	 * For a tool that leaves its own account in a file: posts readings once the process has
	 * ended. `cpu_share` is the part of its life, as far as that was seen, that it spent on a
	 * CPU.
	 */
	struct error *(*read_afterwards)(const struct probed_process *process, double cpu_share);
};

extern const struct probe gcc_probe, clang_probe, make_probe;

static inline void probe_post(const struct probed_process *process, const struct text *reading)
{
	inbox_post_now(process->inbox,
		       &(struct event){ EVENT_READING, process->pid, process->pid,
					.reading = { reading->items, reading->count } });
}
