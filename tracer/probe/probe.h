/*
 * What a probe is: the code that finds out what one tool is working on. A new one is a file that
 * defines a `struct probe`, and a row in the table of probes.c. A state is used by one thread only,
 * but several threads may run the same probe, so a probe keeps nothing in static variables.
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
	struct inbox *inbox; /* only for `read` and `read_afterwards` */
	struct exports exports; /* which also leads to its memory */
	struct process_rights rights; /* only for `read_afterwards` */
};

struct probed_thread {
	pid_t inner_tid; /* in its own pid namespace, as gettid gives it */
	bool is_first; /* of its process */
	bool is_running; /* or ready to run. */
};

/* A probe has either the functions that read memory, or `read_afterwards`. */
struct probe {
	/* Asked at every exec, so it must be quick. `program` is a name with no path. */
	bool (*wants)(const char *program, const struct event_exec *exec);

	/*
	 * An error from `open` ends the probing of the process, and is shown once as a note. One
	 * from a read does so only if it lasts, since the process may still be starting. If they
	 * leave the memory's walk failed, it is taken for torn and they are called again. `read`
	 * adds frames to the reading, which is not stored if it adds none.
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

	/*
	 * For an interpreter, in place of `read` or beside it: adds the stack of one thread. The
	 * prober asks only about threads that are running; a report of a hang asks about any.
	 */
	struct error *(*read_thread)(void *state, const struct probed_thread *thread,
				     struct text *reading);

	/*
	 * Optional: the line of a script that has made the thread start a process. It is asked
	 * while the thread is stopped at the fork. `file` is as script_path gives it.
	 */
	bool (*read_origin)(void *state, const struct probed_thread *thread, struct text *file,
			    uint32_t *line);

	/* Read a process once even if it has not run since it was found. */
	bool reads_sleeper;
	/* The tool forks, and a BPF program then reads its memory, perhaps while the prober does.
	 */
	bool is_read_at_forks;
};

extern const struct probe gcc_probe, clang_probe, make_probe, make_jobs_probe, bash_probe,
	python_probe, perl_probe;

/* The probe that wants the program, or NULL. */
const struct probe *probe_for(const struct event_exec *exec);

static inline void probe_post(const struct probed_process *process, pid_t tid,
			      const struct text *reading)
{
	inbox_post_now(process->inbox,
		       &(struct event){ EVENT_READING, process->pid, tid,
					.reading = { reading->items, reading->count } });
}
