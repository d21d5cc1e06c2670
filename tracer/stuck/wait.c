/* Saying in full what a sleeping thread waits for. */
#include "tracer/stuck/wait.h"

#include <fcntl.h>
#include <inttypes.h>

#include "tracer/procfs/descriptors.h"
#include "tracer/stuck/snapshot.h"
#include "tracer/stuck/target.h"
#include "tracer/wait/descriptor.h"

#define MAX_NAMED 3

/* One thread's wait, and the words for its object as they are put together. */
struct subject {
	const struct process_snapshot *process;
	pid_t tid;
	struct peers *peers;
	struct wait *wait;
	struct text object;
};

static void describe_other_end(struct subject *subject, const struct descriptor *pipe)
{
	pid_vec *holders = &subject->wait->holders;
	size_t first = holders->count;
	bool writes = procfs_descriptor_mode(pipe->tid, pipe->fd) == O_WRONLY;

	peers_list_all(subject->peers);
	descriptor_find_other_ends(pipe, subject->peers, SIZE_MAX, holders);

	size_t count = holders->count - first;

	for (size_t i = 0; i < MIN(count, MAX_NAMED); i++) {
		if (i)
			text_add(&subject->object, " and ");
		else
			text_printf(&subject->object, ", whose %s end is held by ",
				    writes ? "reading" : "writing");
		target_describe(&subject->object, holders->items[first + i]);
	}
	if (count > MAX_NAMED)
		text_printf(&subject->object, " and %zu more", count - MAX_NAMED);
}

static void describe_socket(struct text *out, const struct net_socket *socket)
{
	if (socket->is_unix && !*socket->path) {
		text_add(out, "a Unix socket");
		return;
	}
	text_printf(out, "the %s socket %s", socket->protocol,
		    socket->is_unix	? "" :
		    socket->remote.port ? "to " :
					  "on ");
	net_socket_add_address(out, socket);
}

static void describe_descriptor(struct subject *subject, int fd)
{
	AUTO(descriptor_deinit)
	struct descriptor descriptor = descriptor_read(subject->process->pid, subject->tid, fd);
	struct text *out = &subject->object;
	struct net_socket socket;

	if (!descriptor.target) {
		text_printf(out, "fd %d", fd);
		return;
	}
	if (descriptor.type == DESCRIPTOR_TERMINAL)
		text_add(out, "the terminal ");
	if (descriptor.type == DESCRIPTOR_SOCKET && descriptor_find_socket(&descriptor, &socket))
		describe_socket(out, &socket);
	else
		text_add(out, descriptor.target);
	text_printf(out, " (fd %d)", fd);
	if (starts_with(descriptor.target, "pipe:"))
		describe_other_end(subject, &descriptor);
}

static void describe_descriptors(struct subject *subject, const int_vec *fds)
{
	for (size_t i = 0; i < MIN(fds->count, MAX_NAMED); i++) {
		text_add(&subject->object, i ? ", or " : "");
		describe_descriptor(subject, fds->items[i]);
	}
	if (fds->count > MAX_NAMED)
		text_printf(&subject->object, ", or %zu more", fds->count - MAX_NAMED);
}

static void describe_file_lock(struct subject *subject, int fd)
{
	AUTO(descriptor_deinit)
	struct descriptor file = descriptor_read(subject->process->pid, subject->tid, fd);
	pid_t holder = descriptor_find_lock_holder(&file, subject->peers);

	text_printf(&subject->object, "a lock on %s (fd %d)", file.target ?: "a file", fd);
	if (!holder)
		return;
	text_add(&subject->object, ", taken by ");
	target_describe(&subject->object, holder);
	vec_push(&subject->wait->holders, holder);
}

static void describe_children(struct subject *subject, pid_t wanted)
{
	pid_vec *children = &subject->wait->holders;

	procfs_children(subject->process->pid, children);
	if (vec_contains(children, wanted)) {
		children->items[0] = wanted;
		children->count = 1;
	}
	text_add(&subject->object, children->count > 1 ? "one of its children" : "its child");
	if (children->count == 1) {
		text_add_char(&subject->object, ' ');
		target_describe(&subject->object, children->items[0]);
	}
}

static void describe_futex(struct subject *subject, const struct futex_hint *futex)
{
	struct wait *wait = subject->wait;

	vec_for_each(thread, &subject->process->threads)
		if (thread->inner_tid == futex->tid)
			wait->holder_tid = thread->tid;
	if (!wait->holder_tid) {
		text_printf(&subject->object, "a lock or condition at %#" PRIx64, futex->address);
	} else if (futex->is_mutex) {
		wait->kind = WAIT_LOCK;
		text_printf(&subject->object, "mutex %#" PRIx64 ", held by thread %d",
			    futex->address, wait->holder_tid);
	} else {
		text_printf(&subject->object, "thread %d to end", wait->holder_tid);
	}
}

static void describe_call(struct subject *subject, const struct blocked_call *call)
{
	if (call->kind == WAIT_CHILD)
		describe_children(subject, call->child);
	else if (call->futex.address)
		describe_futex(subject, &call->futex);
	else if (call->kind == WAIT_LOCK && call->descriptors.count)
		describe_file_lock(subject, call->descriptors.items[0]);
	else if (call->descriptors.count)
		describe_descriptors(subject, &call->descriptors);
	else
		text_add(&subject->object, call->path ?: call->object ?: "");
}

static void describe_stop(struct subject *subject, char state)
{
	struct proc_status status;
	struct proc_stat own;
	pid_t tracer = procfs_status(subject->tid, &status) ? status.tracer_tid : 0;

	/* Under the recorder's own tracer, a stop for job control also shows as "t". */
	if (state == 'T' || !tracer || procfs_stat(getpid(), tracer, &own)) {
		text_add(&subject->object, "SIGCONT");
		return;
	}
	text_add(&subject->object, "its tracer ");
	target_describe(&subject->object, tracer);
	vec_push(&subject->wait->holders, tracer);
}

void wait_read(const struct process_snapshot *process, struct thread_snapshot *thread,
	       struct peers *peers)
{
	struct wait *wait = &thread->wait;
	struct subject subject = { process, thread->tid, peers, wait };

	*wait = (struct wait){ .restarts = true };
	if (thread->state == 'R')
		return;

	AUTO(blocked_call_deinit) struct blocked_call call = blocked_call_read(thread->tid, true);

	wait->sp = call.sp;
	wait->pc = call.pc;
	if (strchr("Tt", thread->state)) {
		wait->kind = WAIT_STOPPED;
		describe_stop(&subject, thread->state);
	} else {
		wait->kind = MAX(call.kind, WAIT_UNKNOWN);
		wait->call = call.name ? xstrdup(call.name) : blocked_kernel_function(thread->tid);
		wait->restarts = call.restarts;
		describe_call(&subject, &call);
	}
	wait->object = subject.object.count ? text_take(&subject.object) : NULL;
	vec_deinit(&subject.object);
}

void wait_deinit(struct wait *wait)
{
	free(wait->call);
	free(wait->object);
	vec_deinit(&wait->holders);
}
