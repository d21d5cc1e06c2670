/* The process that listens for signals to the process group. */
#include "tracer/workload/listener.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/signal.h"
#include "tracer/workload/descriptors.h"

/* It may have been stopped; a busy machine answers well within this. */
#define ANSWER_TIMEOUT_S 2

static _Noreturn void answer_questions(int socket)
{
	/* Under another name, `pkill stackpulse-run` does not pass for a signal to the group. */
	prctl(PR_SET_NAME, "signal-listener");
	memset(program_invocation_name, ' ', strlen(program_invocation_name));
	descriptors_close_all_but(socket);
	for (int signal; recv(socket, &signal, sizeof(signal), 0) > 0;) {
		sigset_t asked = signal_only(signal);
		bool seen = sigtimedwait(&asked, NULL, &(struct timespec){}) == signal;

		send(socket, &seen, sizeof(seen), MSG_NOSIGNAL);
	}
	_exit(EXIT_SUCCESS);
}

void listener_init(struct listener *listener)
{
	struct timeval timeout = { .tv_sec = ANSWER_TIMEOUT_S };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return;

	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	/* A fork with no exit signal, whose child only a wait with __WCLONE reports. */
	pid_t pid = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);

	if (!pid)
		answer_questions(theirs);
	if (pid < 0)
		return;
	setsockopt(ours, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	*listener = (struct listener){ pid, TAKE_FD(ours) };
}

void listener_deinit(struct listener *listener)
{
	if (!listener->pid)
		return;
	close(listener->socket);
	kill(listener->pid, SIGKILL);
	waitpid(TAKE(listener->pid, 0), NULL, __WCLONE);
}

/* The kernel signals a group from its newest member back, so the listener is never behind. */
bool listener_heard(struct listener *listener, int signal)
{
	bool seen;

	if (!listener->pid)
		return false;
	if (send(listener->socket, &signal, sizeof(signal), MSG_NOSIGNAL) > 0 &&
	    TEMP_FAILURE_RETRY(recv(listener->socket, &seen, sizeof(seen), 0)) > 0)
		return seen;
	listener_deinit(listener);
	return false;
}
