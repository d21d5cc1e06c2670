/* inotify reports writes to pipes, sockets and terminals as it does those to files. */
#include "tracer/stuck/output_watch.h"

#include <fcntl.h>
#include <sys/inotify.h>

#include "tracer/capture/ptrace/tracee/file_facts.h"
#include "tracer/procfs/descriptors.h"

static bool take_events(int inotify)
{
	char events[4096];
	bool any = false;

	/* A job that writes without a pause must not keep us here. */
	for (int i = 0; i < 128 && read(inotify, events, sizeof(events)) > 0; i++)
		any = true;
	return any;
}

static bool add_watch(int inotify, pid_t pid, int fd)
{
	return inotify_add_watch(inotify, path_of_descriptor(pid, fd).text, IN_MODIFY) >= 0;
}

/* Not every kernel or sandbox does. */
static bool reports_pipes(int inotify)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return false;

	bool reported = add_watch(inotify, getpid(), ends[1]) && write(ends[1], "", 1) == 1 &&
			take_events(inotify);

	close(ends[0]);
	close(ends[1]);
	take_events(inotify);
	return reported;
}

/* The whole machine writes there. */
static bool is_discarded(pid_t pid, int fd)
{
	AUTO_FREE char *target = procfs_descriptor_target(pid, fd);

	return string_equal(target, "/dev/null");
}

/* A watch needs permission to read, which is lacking for a pipe that another user made. */
void output_watch_init(struct output_watch *watch, pid_t pid)
{
	AUTO_CLOSE int inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	bool works = inotify >= 0 && reports_pipes(inotify) && !is_discarded(pid, STDOUT_FILENO) &&
		     add_watch(inotify, pid, STDOUT_FILENO) &&
		     (is_discarded(pid, STDERR_FILENO) || add_watch(inotify, pid, STDERR_FILENO));

	*watch = (struct output_watch){ works ? TAKE_FD(inotify) : -1 };
}

void output_watch_deinit(struct output_watch *watch)
{
	close_cleanup(&watch->inotify);
}

bool output_watch_changed(struct output_watch *watch, const struct snapshot *snapshot)
{
	int64_t written_bytes = 0;

	if (watch->inotify >= 0)
		return take_events(watch->inotify);
	vec_for_each(process, &snapshot->processes)
		written_bytes += known_or(process->written_bytes, 0);
	return TAKE(watch->written_bytes, written_bytes) != written_bytes;
}
