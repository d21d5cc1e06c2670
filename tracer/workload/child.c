/* Forking the command so that it inherits just what stackpulse-run was given. */
#include "tracer/workload/child.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/text.h"

static bool is_on_path(const char *name)
{
	AUTO_FREE char *directories = xstrdup(getenv("PATH"));
	bool found = !directories;

	for (char *rest = directories, *directory; !found && (directory = strsep(&rest, ":"));) {
		AUTO_FREE char *path = xasprintf("%s/%s", directory[0] ? directory : ".", name);

		found = !access(path, F_OK);
	}
	return found;
}

static _Noreturn void become_command(int gate, char *const *argv,
				     const struct inherited_signals *signals, pid_t recorder)
{
	char go;

	/* Yama would otherwise let only an ancestor trace it, and the recorder is a sibling. */
	prctl(PR_SET_PTRACER, (long)recorder);
	send(gate, "", 1, MSG_NOSIGNAL);

	/* If the stand-in gives up or dies first, the command must not run. */
	if (TEMP_FAILURE_RETRY(recv(gate, &go, 1, 0)) != 1)
		_exit(EXIT_FAILURE);
	if (signals->ignores_children)
		signal(SIGCHLD, SIG_IGN);
	sigprocmask(SIG_SETMASK, &signals->mask, NULL);
	execvp(argv[0], argv);

	int errnum = errno;

	/* execvp says this of a closed directory on PATH too, where a shell says "not found". */
	if (errnum == EACCES && !strchr(argv[0], '/') && !is_on_path(argv[0]))
		errnum = ENOENT;
	send(gate, &errnum, sizeof(errnum), MSG_NOSIGNAL);
	_exit(errnum == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

struct error *child_fork(struct child *child, char *const *argv,
			 const struct inherited_signals *signals, pid_t recorder)
{
	int ends[2];
	char ready;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_from_errno("cannot start %s", argv[0]);

	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	pid_t pid = fork();

	if (pid < 0)
		return error_remedy(error_from_errno("cannot start %s", argv[0]),
				    "check the limit on processes (ulimit -u) and free memory");
	if (!pid) {
		close(ours);
		become_command(theirs, argv, signals, recorder);
	}
	close(TAKE_FD(theirs));
	TEMP_FAILURE_RETRY(recv(ours, &ready, 1, 0));
	child->pid = pid;
	child->program = argv[0];
	child->gate = TAKE_FD(ours);
	return NULL;
}

static struct error *exec_error(const char *program, int errnum)
{
	bool searched = !strchr(program, '/');

	if (errnum == ENOENT && searched)
		return error_remedy(error_new("%s: command not found", program),
				    "check its name and PATH; for shell syntax, use sh -c '...'");

	struct error *error = error_from_code(errnum, "cannot run %s", program);

	if (errnum == ENOENT && !access(program, F_OK))
		return error_remedy(error, "the file exists, but its interpreter does not");
	if (errnum == EACCES)
		return error_remedy(error, "check that it is a file with execute permission");
	return error;
}

struct error *child_release(struct child *child)
{
	AUTO_CLOSE int gate = TAKE_FD(child->gate);
	int errnum;

	send(gate, "", 1, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(recv(gate, &errnum, sizeof(errnum), 0)) == sizeof(errnum))
		return exec_error(child->program, errnum);
	return NULL;
}

void child_cancel(struct child *child)
{
	close(TAKE_FD(child->gate));
	kill(child->pid, SIGKILL);
	waitpid(child->pid, NULL, 0);
}
