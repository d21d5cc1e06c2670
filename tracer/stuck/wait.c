/* From the system call of a sleeping thread to what it waits for. */
#include "tracer/stuck/wait.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tracer/procfs/descriptors.h"
#include "tracer/procfs/task_memory.h"
#include "tracer/stuck/snapshot.h"
#include "tracer/stuck/target.h"

#define MAX_POLLED 1024
#define MAX_NAMED 3

/* One thread's call, and the words for its object as they are put together. */
struct call {
	const struct process_snapshot *process;
	pid_t tid;
	uint64_t args[6];
	struct peers *peers;
	struct wait *wait;
	struct text object;
	size_t descriptors;
};

static void on_descriptor(struct call *call, int fd)
{
	if (call->descriptors++ >= MAX_NAMED)
		return;
	text_add(&call->object, call->object.count ? ", or " : "");
	descriptor_describe(&call->object, call->tid, fd, call->peers, &call->wait->holders);
}

static void on_first_argument(struct call *call)
{
	on_descriptor(call, (int)call->args[0]);
}

static void on_poll(struct call *call)
{
	struct pollfd fds[MAX_POLLED];
	size_t size = task_memory_read(call->tid, call->args[0], fds,
				       MIN(call->args[1], MAX_POLLED) * sizeof(*fds));

	for (size_t i = 0; i < size / sizeof(*fds); i++)
		if (fds[i].fd >= 0)
			on_descriptor(call, fds[i].fd);
}

static void on_select(struct call *call)
{
	int count = (int)MIN((unsigned)call->args[0], FD_SETSIZE);
	fd_set to_read = {}, to_write = {};

	task_memory_read(call->tid, call->args[1], &to_read, (count + 7) / 8);
	task_memory_read(call->tid, call->args[2], &to_write, (count + 7) / 8);
	for (int fd = 0; fd < count; fd++)
		if (FD_ISSET(fd, &to_read) || FD_ISSET(fd, &to_write))
			on_descriptor(call, fd);
}

static void on_epoll(struct call *call)
{
	AUTO_VEC int_vec fds = {};

	procfs_epoll_targets(call->tid, (int)call->args[0], &fds);
	vec_for_each(fd, &fds)
		on_descriptor(call, *fd);
}

static void on_path(struct call *call, uint64_t address)
{
	char path[PATH_MAX] = "";

	task_memory_read(call->tid, address, path, sizeof(path) - 1);
	text_add(&call->object, path);
}

static void on_first_path(struct call *call)
{
	on_path(call, call->args[0]);
}

static void on_second_path(struct call *call)
{
	on_path(call, call->args[1]);
}

static void on_file_lock(struct call *call)
{
	descriptor_describe_lock(&call->object, call->process->pid, call->tid, (int)call->args[0],
				 &call->wait->holders);
}

/* `wanted` is the child that the call names, if it is positive. */
static void on_children(struct call *call, pid_t wanted)
{
	pid_vec *children = &call->wait->holders;

	procfs_children(call->process->pid, children);
	for (size_t i = 0; i < children->count; i++) {
		if (children->items[i] == wanted) {
			children->items[0] = wanted;
			children->count = 1;
		}
	}
	text_add(&call->object, children->count > 1 ? "one of its children" : "its child");
	if (children->count == 1) {
		text_add_char(&call->object, ' ');
		target_describe(&call->object, children->items[0]);
	}
}

static void on_wait4(struct call *call)
{
	on_children(call, (pid_t)call->args[0]);
}

static void on_waitid(struct call *call)
{
	on_children(call, call->args[0] == P_PID ? (pid_t)call->args[1] : 0);
}

static void on_vfork(struct call *call)
{
	on_children(call, 0);
}

static pid_t outer_tid(const struct call *call, uint32_t inner_tid)
{
	vec_for_each(thread, &call->process->threads)
		if ((uint32_t)thread->inner_tid == inner_tid)
			return thread->tid;
	return 0;
}

/*
 * The word of a contended glibc mutex is 2, and the owner is stored after it. That of a robust or
 * priority-inheriting one holds the owner itself. pthread_join waits on the bare id of the thread.
 */
static void on_futex(struct call *call)
{
	struct {
		uint32_t lock, count, owner;
	} mutex = {}; /* the start of a glibc mutex */
	struct wait *wait = call->wait;

	task_memory_read(call->tid, call->args[0], &mutex, sizeof(mutex));

	uint32_t word = mutex.lock, owner = mutex.owner;

	if (word == 2 || word & FUTEX_WAITERS)
		wait->holder_tid = outer_tid(call, word == 2 ? owner : word & FUTEX_TID_MASK);
	if (wait->holder_tid) {
		wait->kind = WAIT_LOCK;
		text_printf(&call->object, "mutex %#" PRIx64 ", held by thread %d", call->args[0],
			    wait->holder_tid);
	} else if (word > 2 && (wait->holder_tid = outer_tid(call, word))) {
		text_printf(&call->object, "thread %d to end", wait->holder_tid);
	} else {
		text_printf(&call->object, "a lock or condition at %#" PRIx64, call->args[0]);
	}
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
	void (*describe)(struct call *call);
	const char *object; /* if `describe` finds none */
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
	CALL(sendto, WAIT_IO, false, on_first_argument),
	CALL(sendmsg, WAIT_IO, false, on_first_argument),
	CALL(openat, WAIT_IO, true, on_second_path),
	CALL(newfstatat, WAIT_IO, true, on_second_path),
	CALL(statx, WAIT_IO, true, on_second_path),
	CALL(execve, WAIT_IO, false, on_first_path),
	CALL(getrandom, WAIT_IO, false, NULL, "entropy"),
	CALL(flock, WAIT_LOCK, true, on_file_lock),
	CALL(fcntl, WAIT_LOCK, true, on_file_lock),
	CALL(semop, WAIT_LOCK, false, NULL, "a semaphore"),
	CALL(semtimedop, WAIT_LOCK, false, NULL, "a semaphore"),
	CALL(futex, WAIT_EVENT, true, on_futex),
	CALL(wait4, WAIT_CHILD, true, on_wait4),
	CALL(waitid, WAIT_CHILD, true, on_waitid),
	CALL(clone, WAIT_CHILD, false, on_vfork),
	CALL(clone3, WAIT_CHILD, false, on_vfork),
	CALL(ppoll, WAIT_EVENT, true, on_poll, "a timer or signal"),
	CALL(pselect6, WAIT_EVENT, true, on_select, "a timer or signal"),
	CALL(epoll_pwait, WAIT_EVENT, false, on_epoll),
	CALL(io_uring_enter, WAIT_EVENT, false, NULL, "asynchronous I/O"),
	CALL(msgrcv, WAIT_EVENT, true, NULL, "a message"),
	CALL(rt_sigsuspend, WAIT_EVENT, true, NULL, "a signal"),
	CALL(rt_sigtimedwait, WAIT_EVENT, false, NULL, "a signal"),
	CALL(nanosleep, WAIT_TIMER, true, NULL, "a timer"),
	CALL(clock_nanosleep, WAIT_TIMER, true, NULL, "a timer"),
	CALL(restart_syscall, WAIT_TIMER, true, NULL, "an event or its timeout"),
#ifdef __x86_64__
	CALL(open, WAIT_IO, true, on_first_path),
	CALL(vfork, WAIT_CHILD, false, on_vfork),
	CALL(poll, WAIT_EVENT, true, on_poll, "a timer or signal"),
	CALL(select, WAIT_EVENT, true, on_select, "a timer or signal"),
	CALL(epoll_wait, WAIT_EVENT, false, on_epoll),
	CALL(pause, WAIT_EVENT, true, NULL, "a signal"),
#endif
};

static const struct known_call *read_call(struct call *call)
{
	struct proc_call current;

	/* A 32-bit program numbers its calls differently. */
	if (!procfs_call(call->tid, &current) || current.sp <= UINT32_MAX)
		return NULL;
	call->wait->sp = current.sp;
	call->wait->pc = current.pc;
	for (size_t i = 0; i < ARRAY_SIZE(known_calls); i++) {
		if (known_calls[i].number == current.number) {
			memcpy(call->args, current.arguments, sizeof(call->args));
			return &known_calls[i];
		}
	}
	return NULL;
}

static void describe_stop(struct call *call, char state)
{
	struct proc_status status;
	struct proc_stat own;
	pid_t tracer = procfs_status(call->tid, &status) ? status.tracer_tid : 0;

	/* Under the recorder's own tracer, a stop for job control also shows as "t". */
	if (state == 'T' || !tracer || procfs_stat(getpid(), tracer, &own)) {
		text_add(&call->object, "SIGCONT");
		return;
	}
	text_add(&call->object, "its tracer ");
	target_describe(&call->object, tracer);
	vec_push(&call->wait->holders, tracer);
}

static char *kernel_function(pid_t tid)
{
	AUTO_TEXT struct text name = {};
	bool named = procfs_read(&name, tid, "wchan") && name.count && name.items[0] != '0';

	return named ? text_take(&name) : NULL;
}

void wait_read(const struct process_snapshot *process, struct thread_snapshot *thread,
	       struct peers *peers)
{
	struct wait *wait = &thread->wait;
	struct call call = { .process = process, .tid = thread->tid, .peers = peers, .wait = wait };

	*wait = (struct wait){ .restarts = true };
	if (thread->state == 'R')
		return;

	const struct known_call *entry = read_call(&call);

	if (strchr("Tt", thread->state)) {
		wait->kind = WAIT_STOPPED;
		describe_stop(&call, thread->state);
	} else if (entry) {
		wait->kind = entry->kind;
		wait->call = xstrdup(entry->name);
		wait->restarts = entry->restarts;
		if (entry->describe)
			entry->describe(&call);
		if (call.descriptors > MAX_NAMED)
			text_printf(&call.object, ", or %zu more", call.descriptors - MAX_NAMED);
	} else {
		wait->kind = WAIT_UNKNOWN;
		wait->call = kernel_function(thread->tid);
		wait->restarts = false;
	}
	wait->object = xstrdup(call.object.count ? call.object.items :
			       entry		 ? entry->object :
						   NULL);
	vec_deinit(&call.object);
}

void wait_deinit(struct wait *wait)
{
	free(wait->call);
	free(wait->object);
	vec_deinit(&wait->holders);
}
