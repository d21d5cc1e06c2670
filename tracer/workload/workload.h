/*
 * The command that is recorded, or the process that was attached to: starting it, standing in for
 * it towards the shell, and waiting for its end.
 *
 * The calls come in this order, all from the main thread: workload_spawn or workload_attach;
 * perhaps workload_trace; workload_release; workload_wait; workload_destroy; workload_exit_like.
 */
#pragma once

#include "base/error.h"
#include "tracer/capture/ptrace/config.h"

struct workload;

struct workload_outcome {
	int64_t end_ns; /* when the wait ended, on the clock of events */
	bool interrupted; /* the recorder was told to end; never so for an attached process */
	int wait_status; /* how the recorder is to exit */

	/* These are UNKNOWN if the command still runs, or was attached to. */
	int64_t root_end_ns; /* before end_ns if descendants were waited for */
	struct event_process_exit root; /* its own totals and its wait status */
	int64_t tree_cpu_ns; /* the kernel's total for it and all that it and the recorder reaped */
};

/*
 * Forks a child that holds before its exec. Call it before any thread exists, any descriptor is
 * opened or any limit is raised, so that the child inherits exactly what the recorder was given.
 * It blocks the signals that workload_wait handles, and SIGPIPE and SIGXFSZ, so that such writes
 * fail with an errno. It fills closed standard descriptors with /dev/null.
 */
struct error *workload_spawn(char *const *argv, bool wait_all, struct workload **out);

/* The same for a running process, to be watched for `duration_ns`, or for ever if that is 0. */
struct error *workload_attach(pid_t pid, int64_t duration_ns, struct workload **out);

pid_t workload_pid(const struct workload *workload);

/*
 * Seizes the command, or every thread of the attached process and of its descendants. After an
 * error nothing is traced, and the workload can go on without ptrace.
 *
 * Until workload_release, nothing is posted and a task that forks, execs or exits is held. The
 * caller posts the root's EVENT_FORK, or describes what already runs, in that time.
 */
struct error *workload_trace(struct workload *workload, const struct ptrace_config *config);

/*
 * Lets the command exec, with execvp's search of PATH, and lets the tracer begin. If the exec
 * fails, it returns why, and workload_wait then reports an exit with 127 or 126. The recorder's
 * standard input and output become /dev/null, and any other pipe or socket that it inherited but
 * standard error is closed, so that it holds none of the command's open.
 */
struct error *workload_release(struct workload *workload);

/*
 * Passes on signals and mirrors job control until the command ends, or with `wait_all` its last
 * descendant, or until a second Ctrl-C. For an attached process it waits for Ctrl-C, SIGTERM, the
 * duration or the process's end. Afterwards nothing is traced, and a second Ctrl-C kills the
 * recorder.
 */
struct workload_outcome workload_wait(struct workload *workload);

/*
 * Stops a traced thread, calls `visit` on the tracer's thread, and lets it go on. Returns false,
 * without the call, if the thread is not traced or does not stop within a second. Any thread may
 * call this between workload_release and workload_destroy.
 */
bool workload_visit_stopped(struct workload *workload, pid_t tid,
			    void (*visit)(void *context, pid_t tid), void *context);

/* If the workload was never released, the command never runs. */
void workload_destroy(struct workload *workload);
DEFINE_AUTO_PTR(struct workload, workload_destroy)

/* Ends the recorder with the same code or signal, and with no core dump of its own. */
_Noreturn void workload_exit_like(const struct workload_outcome *outcome);
