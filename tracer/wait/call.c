/* Decoding the system call of a sleeping thread. */
#include "tracer/wait/call.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tracer/procfs/descriptors.h"
#include "tracer/procfs/task_memory.h"

#define MAX_POLLED 1024

struct decoder {
	pid_t tid;
	bool read_memory;
	const uint64_t *args;
	struct blocked_call *call;
};

static size_t read_argument(const struct decoder *decoder, int index, void *out, size_t size)
{
	uint64_t address = decoder->args[index];

	if (!decoder->read_memory || !address || !size)
		return 0;
	return task_memory_read(decoder->tid, address, out, size);
}

static void on_first_argument(const struct decoder *decoder)
{
	vec_push(&decoder->call->descriptors, (int)decoder->args[0]);
}

static void on_poll(const struct decoder *decoder)
{
	struct pollfd fds[MAX_POLLED];
	size_t count = MIN((unsigned)decoder->args[1], MAX_POLLED);
	size_t size = read_argument(decoder, 0, fds, count * sizeof(*fds));

	decoder->call->only_sleeps = !count;
	for (size_t i = 0; i < size / sizeof(*fds); i++)
		if (fds[i].fd >= 0)
			vec_push(&decoder->call->descriptors, fds[i].fd);
}

static void on_select(const struct decoder *decoder)
{
	int count = (int)MIN((unsigned)decoder->args[0], FD_SETSIZE);
	fd_set to_read = {}, to_write = {};

	decoder->call->only_sleeps = !count || !(decoder->args[1] | decoder->args[2]);
	read_argument(decoder, 1, &to_read, (count + 7) / 8);
	read_argument(decoder, 2, &to_write, (count + 7) / 8);
	for (int fd = 0; fd < count; fd++)
		if (FD_ISSET(fd, &to_read) || FD_ISSET(fd, &to_write))
			vec_push(&decoder->call->descriptors, fd);
}

static void on_epoll(const struct decoder *decoder)
{
	procfs_epoll_targets(decoder->tid, (int)decoder->args[0], &decoder->call->descriptors);
}

static void on_path(const struct decoder *decoder, int index, int directory)
{
	char path[PATH_MAX] = "";

	read_argument(decoder, index, path, sizeof(path) - 1);
	decoder->call->path = *path ? xstrdup(path) : NULL;
	decoder->call->directory = directory;
}

static void on_first_path(const struct decoder *decoder)
{
	on_path(decoder, 0, AT_FDCWD);
}

static void on_second_path(const struct decoder *decoder)
{
	on_path(decoder, 1, (int)decoder->args[0]);
}

static void on_wait4(const struct decoder *decoder)
{
	decoder->call->child = (pid_t)decoder->args[0];
}

static void on_waitid(const struct decoder *decoder)
{
	decoder->call->child = decoder->args[0] == P_PID ? (pid_t)decoder->args[1] : 0;
}

static void on_restart(const struct decoder *decoder)
{
	decoder->call->resumed = true;
}

/*
 * The word of a contended glibc mutex is 2, and the owner is stored after it. That of a robust or
 * priority-inheriting one holds the owner itself. pthread_join waits on the bare id of the thread.
 */
static void on_futex(const struct decoder *decoder)
{
	struct {
		uint32_t word, count, owner;
	} mutex = {}; /* the start of a glibc mutex */
	struct futex_hint *hint = &decoder->call->futex;

	read_argument(decoder, 0, &mutex, sizeof(mutex));
	hint->address = decoder->args[0];
	hint->is_mutex = mutex.word == 2 || mutex.word & FUTEX_WAITERS;
	if (mutex.word == 2)
		hint->tid = (pid_t)mutex.owner;
	else if (mutex.word > 2)
		hint->tid = (pid_t)(hint->is_mutex ? mutex.word & FUTEX_TID_MASK : mutex.word);
}

#define CALL(name, ...)                        \
	{                                      \
		SYS_##name, #name, __VA_ARGS__ \
	}

/* A stop cuts short a write that is under way, and the calls that signal(7) lists. */
static const struct known_call {
	long number;
	const char *name;
	enum wait_kind kind;
	bool restarts;
	void (*decode)(const struct decoder *decoder);
	const char *object; /* if the arguments name none */
} known_calls[] = {
	CALL(read, WAIT_IO, true, on_first_argument),
	CALL(readv, WAIT_IO, true, on_first_argument),
	CALL(pread64, WAIT_IO, true, on_first_argument),
	CALL(write, WAIT_IO, false, on_first_argument),
	CALL(writev, WAIT_IO, false, on_first_argument),
	CALL(pwrite64, WAIT_IO, false, on_first_argument),
	CALL(splice, WAIT_IO, false, on_first_argument),
	CALL(sendfile, WAIT_IO, false, on_first_argument),
	CALL(fsync, WAIT_IO, false, on_first_argument),
	CALL(fdatasync, WAIT_IO, false, on_first_argument),
	CALL(ioctl, WAIT_IO, false, on_first_argument),
	CALL(getdents64, WAIT_IO, false, on_first_argument),
	CALL(accept, WAIT_IO, false, on_first_argument),
	CALL(accept4, WAIT_IO, false, on_first_argument),
	CALL(connect, WAIT_IO, false, on_first_argument),
	CALL(recvfrom, WAIT_IO, false, on_first_argument),
	CALL(recvmsg, WAIT_IO, false, on_first_argument),
	CALL(recvmmsg, WAIT_IO, false, on_first_argument),
	CALL(sendto, WAIT_IO, false, on_first_argument),
	CALL(sendmsg, WAIT_IO, false, on_first_argument),
	CALL(openat, WAIT_IO, true, on_second_path),
	CALL(newfstatat, WAIT_IO, true, on_second_path),
	CALL(statx, WAIT_IO, true, on_second_path),
	CALL(execve, WAIT_IO, false, on_first_path),
	CALL(getrandom, WAIT_IO, false, NULL, "entropy"),
	CALL(flock, WAIT_LOCK, true, on_first_argument),
	CALL(fcntl, WAIT_LOCK, true, on_first_argument),
	CALL(semop, WAIT_LOCK, false, NULL, "a semaphore"),
	CALL(semtimedop, WAIT_LOCK, false, NULL, "a semaphore"),
	CALL(futex, WAIT_EVENT, true, on_futex),
	CALL(wait4, WAIT_CHILD, true, on_wait4),
	CALL(waitid, WAIT_CHILD, true, on_waitid),
	CALL(clone, WAIT_CHILD, false),
	CALL(clone3, WAIT_CHILD, false),
	CALL(ppoll, WAIT_EVENT, true, on_poll, "a timer or signal"),
	CALL(pselect6, WAIT_EVENT, true, on_select, "a timer or signal"),
	CALL(epoll_pwait, WAIT_EVENT, false, on_epoll),
	CALL(io_uring_enter, WAIT_EVENT, false, NULL, "asynchronous I/O"),
	CALL(msgrcv, WAIT_EVENT, true, NULL, "a message"),
	CALL(rt_sigsuspend, WAIT_EVENT, true, NULL, "a signal"),
	CALL(rt_sigtimedwait, WAIT_EVENT, false, NULL, "a signal"),
	CALL(nanosleep, WAIT_TIMER, true, NULL, "a timer"),
	CALL(clock_nanosleep, WAIT_TIMER, true, NULL, "a timer"),
	CALL(restart_syscall, WAIT_TIMER, true, on_restart, "an event or its timeout"),
#ifdef SYS_epoll_pwait2
	CALL(epoll_pwait2, WAIT_EVENT, false, on_epoll),
#endif
#ifdef __x86_64__
	CALL(open, WAIT_IO, true, on_first_path),
	CALL(vfork, WAIT_CHILD, false),
	CALL(poll, WAIT_EVENT, true, on_poll, "a timer or signal"),
	CALL(select, WAIT_EVENT, true, on_select, "a timer or signal"),
	CALL(epoll_wait, WAIT_EVENT, false, on_epoll),
	CALL(pause, WAIT_EVENT, true, NULL, "a signal"),
#endif
};

static const struct known_call *find_call(int64_t number)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_calls); i++)
		if (known_calls[i].number == number)
			return &known_calls[i];
	return NULL;
}

struct blocked_call blocked_call_read(pid_t tid, bool read_memory)
{
	struct proc_call current;

	errno = 0;
	if (!procfs_call(tid, &current))
		return (struct blocked_call){ errno ? WAIT_UNKNOWN : WAIT_NONE };
	/* A 32-bit program numbers its calls differently. */
	if (current.sp <= UINT32_MAX)
		return (struct blocked_call){ WAIT_UNKNOWN };

	const struct known_call *entry = find_call(current.number);
	struct blocked_call call = { WAIT_UNKNOWN, .sp = current.sp, .pc = current.pc };

	if (!entry)
		return call;
	call.kind = entry->kind;
	call.name = entry->name;
	call.object = entry->object;
	call.restarts = entry->restarts;
	if (entry->decode)
		entry->decode(&(struct decoder){ tid, read_memory, current.arguments, &call });
	return call;
}

void blocked_call_deinit(struct blocked_call *call)
{
	vec_deinit(&call->descriptors);
	free(call->path);
}

char *blocked_kernel_function(pid_t tid)
{
	AUTO_TEXT struct text name = {};
	bool named = procfs_read(&name, tid, "wchan") && name.count && name.items[0] != '0';

	return named ? text_take(&name) : NULL;
}
