/* Telling the kind of a wait from the thread's system call, or else from where it sleeps. */
#include "tracer/wait/sighting.h"

#include <fcntl.h>
#include <xxhash.h>

#include "base/path.h"
#include "tracer/procfs/descriptors.h"

/* Of a longer list, only the first are looked at. */
#define MAX_DESCRIPTORS 16

static const enum cause_kind kind_of_type[] = {
	[DESCRIPTOR_OTHER] = CAUSE_OTHER,   [DESCRIPTOR_FILE] = CAUSE_DISK,
	[DESCRIPTOR_PIPE] = CAUSE_PIPE,	    [DESCRIPTOR_TERMINAL] = CAUSE_TERMINAL,
	[DESCRIPTOR_SOCKET] = CAUSE_SOCKET,
};

/* Parts of the names of kernel functions, for when the call is not known or says too little. */
static const struct {
	const char *part;
	enum cause_kind kind;
} kernel_functions[] = {
	{ "do_wait", CAUSE_CHILD },
	{ "kernel_clone", CAUSE_CHILD },
	{ "vfork", CAUSE_CHILD },
	{ "nanosleep", CAUSE_SLEEP },
	{ "pipe_", CAUSE_PIPE },
	{ "fifo_open", CAUSE_PIPE },
	{ "wait_for_partner", CAUSE_PIPE },
	{ "locks_lock", CAUSE_LOCK },
	{ "fcntl_setlk", CAUSE_LOCK },
	{ "do_lock_file_wait", CAUSE_LOCK },
	{ "unix_stream", CAUSE_SOCKET },
	{ "sk_wait", CAUSE_SOCKET },
	{ "inet_csk_accept", CAUSE_SOCKET },
	{ "request_wait_answer", CAUSE_DISK }, /* of a FUSE server */
};

static enum cause_kind kind_by_kernel_function(pid_t tid, enum cause_kind otherwise)
{
	AUTO_FREE char *function = blocked_kernel_function(tid);

	for (size_t i = 0; function && i < ARRAY_SIZE(kernel_functions); i++)
		if (strstr(function, kernel_functions[i].part))
			return kernel_functions[i].kind;
	return otherwise;
}

static char *absolute_path(pid_t tid, const struct blocked_call *call)
{
	AUTO_FREE char *directory = call->directory == AT_FDCWD ?
					    procfs_link(tid, "cwd") :
					    procfs_descriptor_target(tid, call->directory);

	return path_absolute(directory, call->path) ?: xstrdup(call->path);
}

/* Of several descriptors, the one of the last type is the likeliest to be what is awaited. */
static void look_at_descriptors(struct sighting *sighting)
{
	const struct waiter *waiter = &sighting->waiter;
	const int_vec *fds = &sighting->call.descriptors;
	enum descriptor_type type = DESCRIPTOR_OTHER;

	for (size_t i = 0; i < MIN(fds->count, MAX_DESCRIPTORS); i++) {
		vec_push(&sighting->descriptors,
			 descriptor_read(waiter->pid, waiter->tid, fds->items[i]));

		const struct descriptor *descriptor = &vec_last(&sighting->descriptors);

		/* This is how ninja and make wait for their jobs. */
		if (sighting->call.kind == WAIT_EVENT && waiter->has_children &&
		    descriptor->type == DESCRIPTOR_PIPE) {
			sighting->kind = CAUSE_CHILD;
			return;
		}
		if (descriptor->type > type || fds->count == 1) {
			type = descriptor->type;
			free(TAKE(sighting->object, xstrdup(descriptor->target)));
		}
	}
	sighting->kind = sighting->call.kind == WAIT_LOCK ? CAUSE_LOCK : kind_of_type[type];
}

static void look_at_call(struct sighting *sighting, char state)
{
	const struct blocked_call *call = &sighting->call;
	pid_t tid = sighting->waiter.tid;

	if (call->descriptors.count) {
		look_at_descriptors(sighting);
	} else if (call->path) {
		sighting->kind = kind_by_kernel_function(tid, CAUSE_DISK);
		sighting->object = absolute_path(tid, call);
	} else if (call->kind == WAIT_UNKNOWN || call->resumed ||
		   (call->kind == WAIT_IO && !call->object)) {
		sighting->kind = kind_by_kernel_function(tid,
							 state == 'D' ? CAUSE_DISK : CAUSE_OTHER);
		sighting->object = sighting->kind == CAUSE_OTHER ? xstrdup(call->object) : NULL;
	} else if (call->kind == WAIT_TIMER || call->only_sleeps) {
		sighting->kind = CAUSE_SLEEP;
	} else {
		sighting->kind = call->kind == WAIT_LOCK ? CAUSE_LOCK : CAUSE_OTHER;
		sighting->object = xstrdup(call->futex.address ? "a condition or its timeout" :
								 call->object);
	}
	if (sighting->kind == CAUSE_OTHER && sighting->waiter.has_children)
		sighting->kind = CAUSE_CHILD;
}

static enum sighting_state state_of(const struct sighting *sighting, char *letter)
{
	const struct waiter *waiter = &sighting->waiter;
	struct proc_stat stat;

	if (sighting->call.kind == WAIT_NONE)
		return SIGHTING_RUNNING;
	/* Nearly all that sleeps in a busy build is a parent, so its state is not even read. */
	if (sighting->call.kind == WAIT_CHILD && waiter->has_children)
		return SIGHTING_BLOCKED;
	if (!procfs_stat(waiter->pid, waiter->tid, &stat) || strchr("ZX", stat.state))
		return SIGHTING_GONE;
	*letter = stat.state;
	return *letter == 'R' || (*letter == 't' && !waiter->long_still) ? SIGHTING_RUNNING :
									   SIGHTING_BLOCKED;
}

struct sighting sighting_take(const struct waiter *waiter)
{
	struct sighting sighting = { *waiter,
				     .call = blocked_call_read(waiter->tid, waiter->read_memory) };
	char letter = 'S';

	sighting.state = state_of(&sighting, &letter);
	if (sighting.state != SIGHTING_BLOCKED)
		return sighting;
	sighting.stopped = strchr("Tt", letter);
	if (sighting.stopped)
		sighting.object = xstrdup("SIGCONT");
	else if (sighting.call.kind == WAIT_CHILD)
		sighting.kind = CAUSE_CHILD;
	else
		look_at_call(&sighting, letter);
	return sighting;
}

void sighting_deinit(struct sighting *sighting)
{
	vec_for_each(descriptor, &sighting->descriptors)
		descriptor_deinit(descriptor);
	vec_deinit(&sighting->descriptors);
	blocked_call_deinit(&sighting->call);
	free(sighting->object);
}

void sightings_deinit(sighting_vec *sightings)
{
	vec_for_each(sighting, sightings)
		sighting_deinit(sighting);
	vec_deinit(sightings);
}

static uint64_t add_to_key(uint64_t key, const char *string)
{
	return string ? XXH3_64bits_withSeed(string, strlen(string), key) : key;
}

uint64_t sighting_key(const struct sighting *sighting)
{
	bool may_be_for_child = sighting->call.kind == WAIT_EVENT && sighting->waiter.has_children;
	uint64_t key = add_to_key(map_pair(sighting->kind, may_be_for_child), sighting->object);

	vec_for_each(descriptor, &sighting->descriptors)
		key = add_to_key(key, descriptor->target);
	return key;
}
