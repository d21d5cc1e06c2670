/* Finding the address of a socket, the other end of a pipe and the holder of a lock. */
#include "tracer/wait/cause.h"

#include "tracer/procfs/sockets.h"

#define NEIGHBOURS 4

struct search {
	struct peers *peers;
	enum reach reach;
	struct found_cause cause;
};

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

/* Lists those born next to `middle`, as in a pipeline; or, if that is none of them, the newest. */
static void list_children(struct peers *peers, pid_t parent, pid_t middle)
{
	AUTO_VEC pid_vec children = {};
	size_t at = 0;

	procfs_children(parent, &children);
	while (at < children.count && children.items[at] != middle)
		at++;
	for (size_t i = at - MIN(at, NEIGHBOURS); i < MIN(at + NEIGHBOURS + 1, children.count); i++)
		peers_list(peers, children.items[i]);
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

/* Says whether the search may go that far, and notes that it wanted to. */
static bool may_reach(struct search *search, enum reach reach)
{
	search->cause.needed = MAX(search->cause.needed, reach);
	return reach <= search->reach;
}

/* The other end is nearly always in the family, which saves a search of all processes. */
static pid_t find_other_end(struct search *search, const struct descriptor *pipe)
{
	struct peers *peers = search->peers;
	struct proc_stat stat;
	pid_t holder;

	peers_list(peers, pipe->pid);
	list_children(peers, pipe->pid, 0);
	if ((holder = listed_other_end(pipe, peers)) && holder != pipe->pid)
		return holder;
	if (procfs_stat(pipe->pid, pipe->pid, &stat)) {
		list_children(peers, (pid_t)stat.parent_pid, pipe->pid);
		peers_list(peers, (pid_t)stat.parent_pid);
	}
	if ((holder = listed_other_end(pipe, peers)) || !may_reach(search, REACH_ALL))
		return holder;
	peers_list_all(peers);
	return listed_other_end(pipe, peers);
}

/* Returns false, and leaves the cause alone, if only the process itself has the other end. */
static bool identify_pipe(struct search *search, const struct descriptor *pipe)
{
	bool named = *pipe->target == '/';
	pid_t holder = find_other_end(search, pipe);

	if (holder == pipe->pid && !named)
		return false;
	search->cause.kind = CAUSE_PIPE;
	search->cause.object = named ? xstrdup(pipe->target) : NULL;
	name_holder(&search->cause, holder == pipe->pid ? 0 : holder);
	return true;
}

/* Returns false, and leaves the cause alone, if the socket has no address that we can find. */
static bool identify_socket(struct search *search, const struct descriptor *descriptor)
{
	AUTO_TEXT struct text address = {};
	struct net_socket socket;

	if (!may_reach(search, REACH_SOCKETS) || !descriptor_find_socket(descriptor, &socket) ||
	    (socket.is_unix && !*socket.path))
		return false;
	text_add(&address, socket.listens ? "clients of " : "");
	net_socket_add_address(&address, &socket);
	search->cause.kind = CAUSE_SOCKET;
	search->cause.object = text_take(&address);

	/* The server's name is welcome, but not worth a second try. */
	pid_t server = socket.is_unix || search->reach == REACH_ALL ?
			       socket_peer(descriptor->pid, descriptor->fd) :
			       0;

	name_holder(&search->cause, server == descriptor->pid ? 0 : server);
	return true;
}

static void identify_lock(struct search *search, const struct descriptor *file)
{
	pid_t holder = descriptor_find_lock_taker(file);

	if (!holder && may_reach(search, REACH_ALL))
		holder = descriptor_find_lock_holder(file, search->peers);
	search->cause.object = xstrdup(file->target);
	name_holder(&search->cause, holder);
}

/* The caller may not have heard of a child yet. */
static bool has_children(const struct waiter *waiter)
{
	AUTO_VEC pid_vec children = {};

	if (!waiter->has_children)
		procfs_children(waiter->pid, &children);
	return waiter->has_children || children.count;
}

static bool is_own_pair(const struct descriptor *socket)
{
	return socket_peer(socket->pid, socket->fd) == socket->pid;
}

/*
 * An event loop also watches pipes and unnamed sockets by which it wakes itself and hears its
 * children. So this looks for a socket with an address first, and then for a pipe to someone else.
 */
static void identify_event(struct search *search, const struct sighting *sighting)
{
	struct found_cause *cause = &search->cause;

	vec_for_each(descriptor, &sighting->descriptors)
		if (descriptor->type == DESCRIPTOR_SOCKET && identify_socket(search, descriptor))
			return;
	if (has_children(&sighting->waiter)) {
		cause->kind = CAUSE_CHILD;
		return;
	}
	if (cause->kind == CAUSE_SOCKET &&
	    (search->reach < REACH_SOCKETS ||
	     (sighting->descriptors.count == 1 && !is_own_pair(sighting->descriptors.items))))
		return;
	vec_for_each(descriptor, &sighting->descriptors)
		if (descriptor->type == DESCRIPTOR_PIPE && identify_pipe(search, descriptor))
			return;
	cause->kind = CAUSE_OTHER;
	cause->object = xstrdup("an event or its timeout");
}

struct found_cause cause_identify(const struct sighting *sighting, struct peers *peers,
				  enum reach reach)
{
	const struct descriptor *first = sighting->descriptors.items;
	enum cause_kind kind = sighting->kind;
	struct search search = { peers, reach, { kind } };

	if (kind == CAUSE_OTHER && sighting->call.kind == WAIT_EVENT && !sighting->stopped &&
	    has_children(&sighting->waiter))
		search.cause.kind = CAUSE_CHILD;
	else if (!first || (kind != CAUSE_LOCK && kind != CAUSE_PIPE && kind != CAUSE_SOCKET))
		search.cause.object = kind == CAUSE_CHILD ? NULL : xstrdup(sighting->object);
	else if (kind == CAUSE_LOCK)
		identify_lock(&search, first);
	else if (sighting->call.kind == WAIT_EVENT)
		identify_event(&search, sighting);
	else if (kind == CAUSE_SOCKET)
		identify_socket(&search, first);
	else if (!identify_pipe(&search, first))
		search.cause = (struct found_cause){ CAUSE_OTHER, xstrdup("a pipe to itself") };
	return search.cause;
}
