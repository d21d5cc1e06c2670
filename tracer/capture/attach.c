/* Putting perf events on every thread of a tree that keeps forking meanwhile. */
#include "tracer/capture/attach.h"

#include "base/map.h"
#include "tracer/procfs/procfs.h"

#define MAX_TRIES 16

struct family {
	pid_vec threads, children;
};

static void family_read(struct family *family, pid_t pid)
{
	procfs_threads(pid, &family->threads);
	procfs_children(pid, &family->children);
}

static void family_deinit(struct family *family)
{
	vec_deinit(&family->threads);
	vec_deinit(&family->children);
}

static bool has_newcomer(const pid_vec *before, const pid_vec *after)
{
	AUTO(map_deinit) struct map old = {};

	vec_for_each(pid, before)
		map_at(&old, *pid);
	vec_for_each(pid, after)
		if (!map_find(&old, *pid))
			return true;
	return false;
}

/*
 * A task that starts after its parent is watched inherits the events, and one that started before
 * needs its own. Of one that starts meanwhile there is no telling, and both would count it twice:
 * so then the events are closed, which also closes every inherited copy, and it is tried again.
 *
 * Leaves in `family` the tasks that have inherited nothing.
 */
static struct error *watch_process(struct perf *perf, pid_t pid, struct family *family)
{
	AUTO(family_deinit) struct family after = {};

	for (int tries = 1;; tries++) {
		family_read(family, pid);
		if (!perf)
			return NULL;

		struct perf_mark mark = perf_mark(perf);

		vec_for_each(tid, &family->threads)
			TRY(perf_watch(perf, pid, *tid));
		family_read(&after, pid);
		if (tries == MAX_TRIES || (!has_newcomer(&family->threads, &after.threads) &&
					   !has_newcomer(&family->children, &after.children)))
			return NULL;
		perf_unwatch(perf, mark);
	}
}

struct pending {
	pid_t pid, parent_pid;
};

struct error *attach_tree(const struct discovery *discovery, pid_t root, struct perf *perf,
			  struct bpf_capture *bpf)
{
	AUTO_VEC VEC(struct pending) queue = {};
	AUTO(family_deinit) struct family family = {};

	vec_push(&queue, (struct pending){ root });
	for (size_t i = 0; i < queue.count; i++) {
		struct pending next = queue.items[i];

		/* The recorder may well have been started from the tree. */
		if (next.pid == getpid())
			continue;

		AUTO_ERROR struct error *error = bpf ? bpf_capture_follow(bpf, next.pid) : NULL;

		error = error ?: watch_process(perf, next.pid, &family);
		if (!discover_process(discovery, next.pid, next.parent_pid)) {
			if (next.pid == root)
				return error_new("process %d has ended", root);
			continue;
		}
		if (error && (next.pid == root || error->errnum != EACCES))
			return TAKE_PTR(error);
		if (error)
			inbox_post(discovery->inbox,
				   &(struct event){ EVENT_PARTIAL, next.pid, next.pid,
						    discovery->time_ns, .unwatched = true });
		discover_usage(discovery, next.pid, true);
		vec_for_each(child, &family.children)
			vec_push(&queue, (struct pending){ *child, next.pid });
	}
	return NULL;
}
