/* The process that witnesses signals to the recorder's process group. */
#include "tracer/workload/witness.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/signal.h"

/* It may have been stopped; a busy machine answers well within this. */
#define ANSWER_TIMEOUT_S 2

static void close_all_but_input(void)
{
	if (syscall(SYS_close_range, STDIN_FILENO + 1, ~0u, 0))
		for (int fd = STDIN_FILENO + 1; fd < FD_SETSIZE; fd++)
			close(fd);
}

static _Noreturn void answer_questions(int socket)
{
	/* Under another name, `pkill stackpulse-run` does not pass for a signal to the group. */
	prctl(PR_SET_NAME, "signal-witness");
	memset(program_invocation_name, ' ', strlen(program_invocation_name));
	dup2(socket, STDIN_FILENO);
	close_all_but_input();
	for (int signal; recv(STDIN_FILENO, &signal, sizeof(signal), 0) > 0;) {
		sigset_t asked = signal_only(signal);
		bool seen = sigtimedwait(&asked, NULL, &(struct timespec){}) == signal;

		send(STDIN_FILENO, &seen, sizeof(seen), MSG_NOSIGNAL);
	}
	_exit(EXIT_SUCCESS);
}

void witness_init(struct witness *witness)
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
	*witness = (struct witness){ pid, TAKE_FD(ours) };
}

void witness_deinit(struct witness *witness)
{
	if (!witness->pid)
		return;
	close(witness->socket);
	kill(witness->pid, SIGKILL);
	waitpid(TAKE(witness->pid, 0), NULL, __WCLONE);
}

/* The kernel signals a group from its newest member back, so the witness is never behind. */
bool witness_saw(struct witness *witness, int signal)
{
	bool seen;

	if (!witness->pid)
		return false;
	if (send(witness->socket, &signal, sizeof(signal), MSG_NOSIGNAL) > 0 &&
	    TEMP_FAILURE_RETRY(recv(witness->socket, &seen, sizeof(seen), 0)) > 0)
		return seen;
	witness_deinit(witness);
	return false;
}
