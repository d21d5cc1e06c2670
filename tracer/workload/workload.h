/*
 * The recorder's view of the command that it records, or of the process that it attached to.
 *
 * The calls come in this order, from the main thread: workload_spawn or workload_attach;
 * workload_release; workload_wait until the end; workload_destroy.
 */
#pragma once

#include "base/error.h"
#include "tracer/procfs/procfs.h"
#include "tracer/workload/outcome.h"

struct workload;

/*
 * Splits stackpulse-run in two. The original process becomes the stand-in (stand_in.h) and never
 * returns. The call returns in a new one, the recorder, once the command is forked and held before
 * its exec. Call it before any thread exists, any descriptor is opened or any limit is raised.
 *
 * The recorder has a process group of its own, and blocks signals, so that a write to a
 * closed pipe or past a limit fails with an errno. If it exits with EXIT_CANNOT_RECORD before
 * workload_release, the command never runs. No other status of its own reaches the shell.
 */
struct error *workload_spawn(char *const *argv, bool wait_all, struct workload **out);

/* Watches a running process for `duration_ns`, or for ever if that is 0. There is no stand-in. */
struct error *workload_attach(pid_t pid, int64_t duration_ns, struct workload **out);

pid_t workload_pid(const struct workload *workload);

/* Adds the orphans that --wait-all is waiting for. Any thread may call it. */
void workload_list_orphans(const struct workload *workload, pid_vec *pids);

/*
 * Lets the command exec, and closes the inherited descriptors but for standard error. If it is
 * `traced`, the stand-in continues the recorder whenever that is stopped.
 */
void workload_release(struct workload *workload, bool traced);

/*
 * Has workload_wait call `look` when the first SIGTERM comes for a command. Unless it went to the
 * whole group, it is passed on only after the call, or after LAST_LOOK_PATIENCE_NS.
 */
typedef void last_look_taker(void *context, int64_t signal_ns);
void workload_on_sigterm(struct workload *workload, last_look_taker *look, void *context);

enum workload_state {
	WORKLOAD_RUNNING,
	WORKLOAD_ENDED,
	WORKLOAD_ABANDONED, /* the stand-in was killed, so the recorder should go at once too */
};

/*
 * Waits for up to `timeout_ns`, and fills in the outcome if the workload has ended. A command's
 * ends with it, or with `wait_all` with its last descendant, or at a second Ctrl-C. An attached
 * one ends at Ctrl-C, at SIGTERM, after the duration, or with its process.
 */
enum workload_state workload_wait(struct workload *workload, int64_t timeout_ns,
				  struct workload_outcome *outcome);

/* Tells the stand-in that it need not wait for the recorder to exit. */
void workload_report_finished(struct workload *workload);

void workload_destroy(struct workload *workload);
DEFINE_AUTO_PTR(struct workload, workload_destroy)
