/* The tracer's state, which all of capture/ptrace shares. */
#pragma once

#include "base/map.h"
#include "base/units.h"
#include "tracer/capture/ptrace/arch/arch.h"
#include "tracer/capture/ptrace/arch/request.h"
#include "tracer/capture/ptrace/tracee/config.h"
#include "tracer/capture/ptrace/tracee/reports.h"
#include "tracer/probe/origin/starter.h"
#include "tracer/procfs/procfs.h"

/*
 * The signal of the sampler's timers. The C libraries keep it for themselves, so a program cannot
 * block it, wait for it or handle it through them, and their own handlers pass over a timer's.
 */
#define TIMER_SIGNAL 33

/* The most files or programs that a table of the tracer holds. */
#define MAX_REMEMBERED 65536

static inline uint64_t signal_bit(int signal)
{
	return signal ? UINT64_C(1) << (signal - 1) : 0;
}

struct code_map;
struct errand;
struct file_call;

struct traced_process {
	pid_t pid;
	pid_t forked_by; /* the thread of its parent that gets its SIGCHLD, or 0 */
	int tracees;
	bool threaded; /* it has had a second thread since its last exec */
	bool left; /* the recorder has been told that it goes on without the tracer */
	uint64_t vdso; /* its address, or 0 */
	int64_t cpu_ns, looked_at_ns; /* its CPU time at the last round, and when that was */
	bool has_run; /* between the last two rounds */
	int64_t held_ns, posted_held_ns; /* how long its threads have waited for the tracer */
	uint64_t program_inode;
	struct code_map *code; /* NULL until its first sample */
	bool runs_go;
	struct starter *starter; /* NULL unless its program can tell why it forks */
	struct job_ticket *ticket; /* while it is a job of make whose origin is still to be read */
	struct map resumed; /* by tid: its threads that have stopped since a child last ended */
	int samples_waiting; /* for an errand, which later samples must not overtake */

	/* Those of threads that have ended or are leaving, for any thread to delete. */
	int_vec dead_timers;
	int lost_timers; /* those whose ids were never learnt */
};

enum timer_state {
	TIMER_NONE, /* it gets one at the next stop that allows it */
	TIMER_ANNOUNCING, /* its first signal is no sample, and only tells the timer's id */
	TIMER_RUNNING,
	TIMER_REFUSED, /* it cannot have one */
};

struct thread_timer {
	enum timer_state state;
	bool has_fired; /* so that the id is known */
	int id;
	int64_t owed_ns; /* CPU time that it has counted, and that no sample weighs yet */
	int64_t counted_ns; /* all CPU time that it has counted, or that came before the recording
			     */
};

/* When a thread was first seen in the sleep that it may still be in. */
struct sleep_note {
	int64_t cpu_ns, since_ns;
	bool confirmed; /* it has used no CPU time since, and the rest has been read */
	int64_t voluntary_switches;
	struct system_call call; /* only where a result replaces the first argument */
};

/* The first system calls of a program that has not run before. See program/vetting.h. */
struct vetting {
	uint64_t program_key;
	int calls_left; /* 0 if it is not being vetted */
	int calls_seen;
};

/* A thread. */
struct tracee {
	pid_t tid;
	struct traced_process *process;
	bool newborn; /* its first stop is still to come */
	bool awaits_exec; /* it comes of vfork or is the command, and needs no timer before that */
	bool has_forked;
	bool interrupted; /* PTRACE_INTERRUPT was sent since its last stop */
	bool calls_watched; /* it was last resumed with PTRACE_SYSCALL */
	bool leaving; /* it is detached at the next stop that allows it */
	bool exiting; /* its last figures have been taken */
	bool may_detach; /* its current stop does not lie in a system call that could be cut */
	int64_t stopped_ns, resumed_ns;
	int64_t interrupt_at_ns; /* when a wait on a socket is due to end, or 0 */
	struct errand *errand; /* what it is held for, or NULL */
	int held_signal; /* what it is then to be resumed with */

	/* Its latest system call, if calls are watched. The kind is NULL unless it is on files. */
	struct system_call call;
	const struct file_call *file_call;

	struct vetting vetting;
	struct thread_timer timer;
	struct sleep_note sleep;
};

/* A new task that stopped before its parent said whose it is. */
struct early_stop {
	pid_t tid;
	int status;
	int64_t time_ns;
};

struct tracer {
	struct ptrace_config config;
	struct trials trials;
	struct map tracees; /* by tid */
	VEC(struct early_stop) early_stops;
	VEC(struct tracee *) on_errands;
	pid_vec left_out; /* running processes that were not seized */
	struct map verdicts; /* for files; see program/program.h */
	struct map vetted; /* by the key of a program: 0 if it has passed, 1 if it has failed */
	bool can_read_calls; /* the kernel has PTRACE_GET_SYSCALL_INFO, as far as is known */
	bool ending; /* the recording is over */
	bool told_of_hidden;
	bool keeps_privileges; /* the kernel lets our tracees gain them */
	int64_t busy_since_ns; /* when the thread was last woken from having nothing to do */
	int64_t ticks, next_round_ns;
	int64_t unsampled_threads, unsampled_cpu_ns;
	struct reader reader; /* for origins */
	struct text memory, file; /* scratch space */
};

/* Adds a thread of `process`, or with NULL the first of a new process with that pid. */
struct tracee *tracee_add(struct tracer *tracer, pid_t tid, pid_t pid,
			  struct traced_process *process);
void tracee_remove(struct tracer *tracer, struct tracee *tracee);

static inline struct tracee *tracee_find(const struct tracer *tracer, pid_t tid)
{
	return map_get(&tracer->tracees, tid);
}

bool tracee_interrupt(struct tracee *tracee);

/* Posts an event of the tracee's that happens now. */
void tracee_post(struct tracer *tracer, const struct tracee *tracee, struct event event);

/* Replaces `out` by up to `size` bytes of its memory, fewer where that ends. */
void tracee_read(const struct tracee *tracee, uint64_t address, size_t size, struct text *out);

/* Whether the calling thread traces the task. */
bool status_shows_our_tracee(const struct proc_status *status);
