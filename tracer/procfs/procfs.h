/* Reading what procfs says of a task. A task may vanish at any time, so each read can fail. */
#pragma once

#include "base/proc_stat.h"
#include "base/text.h"
#include "tracer/events/event.h"

/* Replaces `out` by /proc/PID/NAME. Returns false, with errno set, on failure. */
bool procfs_read(struct text *out, pid_t pid, const char *name);

/* The same for /proc/PID/task/TID/NAME, whose figures are the thread's alone. */
bool procfs_read_thread(struct text *out, pid_t pid, pid_t tid, const char *name);

/* One thread's `stat` line. */
bool procfs_stat(pid_t pid, pid_t tid, struct proc_stat *stat);

/* The time of its `start_ticks` on the clock of events, to 10 ms. */
int64_t procfs_birth_ns(int64_t start_ticks);

/* Removes the " (deleted)" that the kernel adds to the path of an unlinked file. */
void strip_deleted_mark(char *path);

/* The target of a link such as "cwd" or "fd/3", without " (deleted)", to be freed; or NULL. */
char *procfs_link(pid_t pid, const char *name);

/* What follows the key and the separator on the line that opens with them; or NULL. */
const char *procfs_value(const char *contents, const char *key, char separator);

/* The number after "KEY:" at the start of a line, as in `status` and `io`; or UNKNOWN. */
int64_t procfs_field(const char *contents, const char *key);

/* A task's `status`. A figure that it lacks, as a zombie lacks memory, is UNKNOWN. */
struct proc_status {
	char name[16], state;
	pid_t pid, parent_pid; /* of its process */
	pid_t tracer_tid; /* 0 if it is not traced */
	pid_t inner_pid, inner_tid; /* in the task's own pid namespace; the first may be 0 */
	uid_t uid; /* the real one */
	int64_t rss_bytes, peak_rss_bytes, data_bytes, stack_bytes, library_bytes;
	int64_t voluntary_switches, seccomp_mode, seccomp_filters;
	bool no_new_privileges, has_shadow_stack;
	bool shows_signals; /* gVisor does not, and the sets below are then empty */
	/* Bit N - 1 stands for signal N. Those pending for the whole process count too. */
	uint64_t signals_pending, signals_blocked, signals_ignored, signals_caught;
};

bool procfs_status(pid_t tid, struct proc_status *status);

/* A thread's `schedstat`. */
struct proc_schedule {
	int64_t cpu_ns;
	int64_t queued_ns; /* runnable, but without a CPU */
	int64_t runs; /* how often it was given a CPU */
};

bool procfs_schedule(pid_t tid, struct proc_schedule *schedule);

/* The same from a descriptor that is kept open, which is quicker. */
bool procfs_schedule_again(int fd, struct proc_schedule *schedule);

/* A thread's `syscall`. */
struct proc_call {
	int64_t number; /* -1 outside a call, and the arguments are then 0 */
	uint64_t arguments[6];
	uint64_t sp, pc;
};

/* Returns false if the thread is running, or if we may not trace it. */
bool procfs_call(pid_t tid, struct proc_call *call);

/* Bytes through system calls, of a whole process and of the children that it has waited for. */
bool procfs_io(pid_t pid, int64_t *read_bytes, int64_t *write_bytes);

/* The resident memory of a process, or UNKNOWN. It is cheaper than procfs_status. */
int64_t procfs_rss_bytes(pid_t pid);

/* The number in /proc/sys/NAME, such as "kernel/yama/ptrace_scope"; or UNKNOWN. */
int64_t procfs_setting(const char *name);

/* How far our time namespace puts CLOCK_MONOTONIC ahead of the clock that perf and BPF use. */
int64_t procfs_clock_offset_ns(void);

/*
 * A thread's totals so far. Its memory can be read only until it begins to exit. `status` is filled
 * in on the way, if it can be read.
 */
struct event_thread_exit procfs_thread_usage(pid_t pid, pid_t tid, struct proc_status *status);

/* The CPU time of a whole process, which may be a zombie, or UNKNOWN. It needs no permission. */
int64_t process_cpu_ns(pid_t pid);

/* The same with its split into user and system time. The wait status is left UNKNOWN. */
struct event_process_exit process_usage(pid_t pid);

/*
 * Returns an EVENT_EXEC, to be freed, for what the process runs now; or NULL if it shows no
 * arguments, as in the middle of an exec or an exit.
 */
struct event *procfs_read_exec(pid_t pid, bool with_exe);

/* A line of `maps`, or a mapping's first line in `smaps`. */
struct proc_mapping {
	uint64_t start, end, file_offset, device, inode;
	bool executable;
	const char *path; /* points into the line, and lacks " (deleted)"; "" if it is anonymous */
};

/* Returns false for any other line. */
bool procfs_parse_mapping(char *line, struct proc_mapping *mapping);

/* Calls `visit` for each executable mapping. What it is given lasts only for the call. */
typedef void mapping_visitor(void *context, const struct mapped_file *mapping);
bool procfs_each_mapping(pid_t pid, mapping_visitor *visit, void *context);

typedef VEC(int) int_vec;
typedef int_vec pid_vec;

/* Each replaces the list. Children are those of every thread. */
void procfs_processes(pid_vec *pids);
void procfs_threads(pid_t pid, pid_vec *tids);
void procfs_children(pid_t pid, pid_vec *children);

/* Replaces the list by the numbers of the descriptors that are open. */
void procfs_descriptors(pid_t pid, int_vec *fds);

/* What procfs_children does on a kernel without `children` files: it reads every `stat`. */
void procfs_scan_children(pid_t pid, pid_vec *children);
