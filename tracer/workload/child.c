/* Forking the command so that it inherits just what the recorder was given. */
#include "tracer/workload/child.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

void fill_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close_cleanup(&fd);
}

static void list_inherited_pipes(struct child *child)
{
	AUTO_PTR(closedir) DIR *directory = opendir("/proc/self/fd");
	struct stat file;

	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		/* What came through an exec cannot be marked to close at one. */
		if (fd > STDERR_FILENO && !fcntl(fd, F_GETFD) && !fstat(fd, &file) &&
		    (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)))
			vec_push(&child->inherited_pipes, fd);
	}
}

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

static _Noreturn void become_command(int gate, char *const *argv, const sigset_t *signal_mask)
{
	char go;

	/* If the recorder gives up or dies first, the command must not run. */
	if (TEMP_FAILURE_RETRY(recv(gate, &go, 1, 0)) != 1)
		_exit(EXIT_FAILURE);
	sigprocmask(SIG_SETMASK, signal_mask, NULL);
	execvp(argv[0], argv);

	int errnum = errno;

	/* execvp says this of a closed directory on PATH too, where a shell says "not found". */
	if (errnum == EACCES && !strchr(argv[0], '/') && !is_on_path(argv[0]))
		errnum = ENOENT;
	send(gate, &errnum, sizeof(errnum), MSG_NOSIGNAL);
	_exit(errnum == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

struct error *child_fork(struct child *child, char *const *argv, const sigset_t *signal_mask)
{
	int ends[2];

	list_inherited_pipes(child);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_from_errno("cannot start %s", argv[0]);

	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	pid_t pid = fork();

	if (pid < 0)
		return error_remedy(error_from_errno("cannot start %s", argv[0]),
				    "check the limit on processes (ulimit -u) and free memory");
	if (!pid) {
		close(ours);
		become_command(theirs, argv, signal_mask);
	}
	child->pid = pid;
	child->program = argv[0];
	child->gate = TAKE_FD(ours);
	return NULL;
}

/* A reader sees the end of a pipe, and a writer SIGPIPE, only once every other end is closed. */
static void let_go_of_pipes(struct child *child)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (null >= 0) {
		dup2(null, STDIN_FILENO);
		dup2(null, STDOUT_FILENO);
	}
	vec_for_each(fd, &child->inherited_pipes)
		close(*fd);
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

	let_go_of_pipes(child);
	send(gate, "", 1, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(recv(gate, &errnum, sizeof(errnum), 0)) == sizeof(errnum))
		return exec_error(child->program, errnum);
	return NULL;
}

void child_deinit(struct child *child)
{
	if (child->gate >= 0) {
		close(child->gate);
		kill(child->pid, SIGKILL);
		waitpid(child->pid, NULL, 0);
	}
	vec_deinit(&child->inherited_pipes);
}
