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

/* Removes the " (deleted)" that the kernel adds to the path of an unlinked file. */
void strip_deleted_mark(char *path);

/* The target of a link such as "cwd" or "fd/3", without " (deleted)", to be freed; or NULL. */
char *procfs_link(pid_t pid, const char *name);

/* The number after "KEY:" at the start of a line, as in `status` and `io`; or UNKNOWN. */
int64_t procfs_field(const char *contents, const char *key);

/* A thread's totals so far. Its memory can be read only until it begins to exit. */
struct event_thread_exit procfs_thread_usage(pid_t pid, pid_t tid);

/* The CPU time of a whole process, which may be a zombie, or UNKNOWN. It needs no permission. */
int64_t process_cpu_ns(pid_t pid);

/* The same with its split into user and system time. The wait status is left UNKNOWN. */
struct event_process_exit process_usage(pid_t pid);

/*
 * Returns an EVENT_EXEC, to be freed, for what the process runs now; or NULL if it shows no
 * arguments, as in the middle of an exec or an exit.
 */
struct event *procfs_read_exec(pid_t pid, bool with_exe);

/* Calls `visit` for each executable mapping. What it is given lasts only for the call. */
typedef void mapping_visitor(void *context, const struct mapped_file *mapping);
bool procfs_each_mapping(pid_t pid, mapping_visitor *visit, void *context);

typedef VEC(pid_t) pid_vec;

/* Each replaces the list. Children are those of every thread. */
void procfs_processes(pid_vec *pids);
void procfs_threads(pid_t pid, pid_vec *tids);
void procfs_children(pid_t pid, pid_vec *children);

/* What procfs_children does on a kernel without `children` files: it reads every `stat`. */
void procfs_scan_children(pid_t pid, pid_vec *children);
