/* Finding the address of a socket, the other end of a pipe and the holder of a lock. */
#include "tracer/wait/cause.h"

#include "tracer/procfs/sockets.h"

void found_cause_set_holder(struct found_cause *cause, pid_t pid, const char *name)
{
	cause->holder_pid = pid;
	cause->holder_name = xstrdup(name);
	if (!cause->object)
		cause->object = cause_name_process(name, pid);
}

void found_cause_deinit(struct found_cause *cause)
{
	free(cause->object);
	free(cause->holder_name);
}

static void name_holder(struct found_cause *cause, pid_t pid)
{
	struct proc_stat stat;

	if (pid > 0)
		found_cause_set_holder(cause, pid, procfs_stat(pid, pid, &stat) ? stat.name : NULL);
}

static void list_children(struct peers *peers, pid_t parent)
{
	AUTO_VEC pid_vec children = {};

	procfs_children(parent, &children);
	vec_for_each(child, &children)
		peers_list(peers, *child);
}

/* Prefers any other process to the one that waits. Returns 0 if none of those listed has it. */
static pid_t listed_other_end(const struct descriptor *pipe, const struct peers *peers)
{
	AUTO_VEC pid_vec holders = {};

	descriptor_find_other_ends(pipe, peers, 2, &holders);
	vec_for_each(holder, &holders)
		if (*holder != pipe->pid)
			return *holder;
	return holders.count ? pipe->pid : 0;
}

/* The other end is nearly always in the family, which saves a search of all processes. */
static pid_t find_other_end(const struct descriptor *pipe, struct peers *peers)
{
	struct proc_stat stat;
	pid_t holder;

	peers_list(peers, pipe->pid);
	list_children(peers, pipe->pid);
	if ((holder = listed_other_end(pipe, peers)) && holder != pipe->pid)
		return holder;
	if (procfs_stat(pipe->pid, pipe->pid, &stat)) {
		list_children(peers, (pid_t)stat.parent_pid);
		peers_list(peers, (pid_t)stat.parent_pid);
	}
	if ((holder = listed_other_end(pipe, peers)))
		return holder;
	peers_list_all(peers);
	return listed_other_end(pipe, peers);
}

/* Leaves the cause alone if only the process itself has the other end. */
static void identify_pipe(const struct descriptor *pipe, struct peers *peers,
			  struct found_cause *cause)
{
	bool named = *pipe->target == '/';
	pid_t holder = find_other_end(pipe, peers);

	if (holder == pipe->pid && !named)
		return;
	*cause = (struct found_cause){ CAUSE_PIPE, named ? xstrdup(pipe->target) : NULL };
	name_holder(cause, holder == pipe->pid ? 0 : holder);
}

static void identify_socket(const struct descriptor *descriptor, struct found_cause *cause)
{
	AUTO_TEXT struct text address = {};
	struct net_socket socket = {};

	if (descriptor_find_socket(descriptor, &socket)) {
		text_add(&address, socket.listens ? "clients of " : "");
		net_socket_add_address(&address, &socket);
	}
	*cause = (struct found_cause){ CAUSE_SOCKET, address.count ? text_take(&address) : NULL };

	/* Of a pair of sockets, the kernel tells only who made it. */
	pid_t peer = cause->object ? socket_peer(descriptor->pid, descriptor->fd) : 0;

	name_holder(cause, peer == descriptor->pid ? 0 : peer);
}

static struct found_cause identify_descriptor(const struct descriptor *descriptor,
					      struct peers *peers)
{
	struct found_cause cause = {};

	if (descriptor->type == DESCRIPTOR_PIPE)
		identify_pipe(descriptor, peers, &cause);
	else if (descriptor->type == DESCRIPTOR_SOCKET)
		identify_socket(descriptor, &cause);
	return cause;
}

static bool has_children(const struct waiter *waiter)
{
	AUTO_VEC pid_vec children = {};

	if (!waiter->has_children)
		procfs_children(waiter->pid, &children);
	return waiter->has_children || children.count;
}

/*
 * An event loop also watches pipes and unnamed sockets by which it wakes itself and hears its
 * children. So this looks for a socket with an address first, and then for a pipe to someone else.
 */
static struct found_cause identify_one_of_several(const struct sighting *sighting,
						  struct peers *peers)
{
	struct found_cause cause = {};

	vec_for_each(descriptor, &sighting->descriptors) {
		if (descriptor->type == DESCRIPTOR_SOCKET)
			identify_socket(descriptor, &cause);
		if (cause.object)
			return cause;
	}
	if (has_children(&sighting->waiter))
		return (struct found_cause){ CAUSE_CHILD };
	if (sighting->descriptors.count == 1)
		return identify_descriptor(sighting->descriptors.items, peers);
	vec_for_each(descriptor, &sighting->descriptors) {
		if (descriptor->type == DESCRIPTOR_PIPE)
			identify_pipe(descriptor, peers, &cause);
		if (cause.kind == CAUSE_PIPE)
			return cause;
	}
	return (struct found_cause){ CAUSE_OTHER, xstrdup("an event or its timeout") };
}

struct found_cause cause_identify(const struct sighting *sighting, struct peers *peers)
{
	const struct descriptor *first = sighting->descriptors.items;
	bool has_other_end = sighting->kind == CAUSE_PIPE || sighting->kind == CAUSE_SOCKET;

	if (first && has_other_end)
		return sighting->call.kind == WAIT_EVENT ?
			       identify_one_of_several(sighting, peers) :
			       identify_descriptor(first, peers);
	if (sighting->kind == CAUSE_CHILD)
		return (struct found_cause){ CAUSE_CHILD };

	struct found_cause cause = { sighting->kind, xstrdup(sighting->object) };

	if (first && sighting->kind == CAUSE_LOCK)
		name_holder(&cause, descriptor_find_lock_holder(first, peers));
	return cause;
}
