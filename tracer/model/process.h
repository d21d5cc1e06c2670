/* A process and its threads as the model knows them, and the figures that follow from that. */
#pragma once

#include "base/map.h"
#include "tracer/model/exec.h"
#include "tracer/model/origin.h"
#include "tracer/module/address_space.h"

struct counter_total {
	const char *name;
	int64_t value;
	bool scaled; /* estimated, because the counter ran for only part of the time */
};

/* Times are those of events. Each is UNKNOWN until it has been seen. */
struct thread {
	uint32_t id;
	pid_t tid; /* the one that it began with */
	pid_t current_tid; /* an exec makes it the pid */
	struct process *process;
	char *name;
	int64_t start_ns, end_ns;
	struct event_thread_exit usage; /* as last reported */
	struct event_thread_exit baseline; /* what it had used before an attach */
	int64_t counted_cpu_ns; /* the sum of its EVENT_CPU_TIMEs */
	VEC(struct event_counter) counters;
	bool changed; /* since the last flush */
};

struct process {
	uint32_t id, parent_id, depth;
	pid_t pid, parent_pid;
	int64_t start_ns, end_ns;
	/* It has ended for certain. An end inferred from its threads' exits may be taken back. */
	bool reaped;
	bool readings_due; /* a probe will report on it after its end */
	bool partial, unwatched; /* as in EVENT_PARTIAL */
	bool found_running; /* as in struct event_fork */
	bool changed; /* since the last flush */

	struct origin *origin; /* its own, or that of the process that it helps; or NULL */
	struct origin
		*job; /* that of the nearest process that make forked: itself or an ancestor */
	bool is_job; /* make forked it, for a recipe or for $(shell) */
	bool job_was_reported; /* at the last flush */

	struct exec *inherited; /* what its parent ran at the fork, or NULL */
	VEC(struct exec *) execs;
	struct address_space *space; /* NULL once it is reaped */

	VEC(struct thread *) threads; /* without those that have been retired */
	size_t live_threads;
	int64_t all_threads, samples;

	struct event_process_exit usage, baseline;
	struct event_thread_exit flushed; /* the sum over the retired threads */
	VEC(struct counter_total) counters; /* likewise */
	int64_t gauge_cpu_ns, max_rss_bytes;
	int64_t held_ns;
	int64_t oom_killed; /* 1, 0 or UNKNOWN */
};

struct process *process_create(uint32_t id, pid_t pid, int64_t start_ns,
			       const struct process *parent);
void process_destroy(struct process *process);

/* The process owns its threads. */
struct thread *process_add_thread(struct process *process, uint32_t id, pid_t tid,
				  int64_t start_ns);

/* Adds a thread's figures to its process and frees it. The caller takes it off the list. */
void thread_retire(struct thread *thread);

void thread_add_count(struct thread *thread, const struct event_counter *count);

/* What the process runs now, or NULL if that is not known. */
static inline struct exec *process_exec(const struct process *process)
{
	return process->execs.count ? vec_last(&process->execs) : process->inherited;
}

/* The target whose recipe make started it for, or NULL. Its helpers have none. */
static inline const char *process_rule(const struct process *process)
{
	return process->is_job ? process->job->rule : NULL;
}

/*
 * Whether its first exec was found in procfs so shortly before `now_ns` that a capture may yet
 * report the same exec. That report can replace it, so until then its execs are not final.
 */
bool process_awaits_exec_report(const struct process *process, int64_t now_ns);

/* Whether it died of SIGTERM. */
bool process_was_terminated(const struct process *process);

/* Whether something of it may have been missed, such as the command line of an exec. */
bool process_is_partial(const struct process *process);

/* What it has used since the recording began. */
struct event_thread_exit thread_totals(const struct thread *thread);
struct event_thread_exit process_totals(const struct process *process);

struct cpu_time {
	int64_t cpu_ns, user_ns;
};

/*
 * Divides `cpu_ns`, the process's total, among its execs. Part 0 is the time before the first
 * exec, and part N that of exec N. The parts add up to the whole, which is part ALL_PARTS.
 */
#define ALL_PARTS SIZE_MAX
struct cpu_time process_cpu_part(const struct process *process, int64_t cpu_ns, size_t part);
