/* Finding servers outside the tree: behind a client's sockets, or by a well-known client's name. */
#include "tracer/record/servers.h"

#include "base/clock.h"
#include "base/dict.h"
#include "toolchain/tools.h"
#include "tracer/capture/proc/discover.h"
#include "tracer/procfs/procfs.h"
#include "tracer/procfs/sockets.h"

/* A server that used less than this while we watched did not do the build's work. */
#define BUSY_NS (50 * NS_PER_MS)

struct server {
	pid_t pid;
	char *client;
	int64_t cpu_before_ns;
};

struct servers {
	const struct model *model;
	int64_t start_ns;
	struct map given_sockets; /* by inode */
	VEC(struct server) found;
	struct dict clients; /* the tools that ran, and are known to have a server */
};

struct servers *servers_create(const struct model *model, pid_t root)
{
	struct servers *servers = NEW(struct servers);
	AUTO_VEC socket_vec sockets = {};

	servers->model = model;
	servers->start_ns = clock_now_ns();
	sockets_list(root, &sockets);
	vec_for_each(socket, &sockets)
		map_at(&servers->given_sockets, socket->inode);
	return servers;
}

void servers_destroy(struct servers *servers)
{
	vec_for_each(server, &servers->found)
		free(server->client);
	vec_deinit(&servers->found);
	map_deinit(&servers->given_sockets);
	dict_deinit(&servers->clients);
	free(servers);
}

static bool is_outside(const struct servers *servers, pid_t pid)
{
	int64_t birth_ns = discover_birth_ns(pid, pid);

	return known(birth_ns) && birth_ns < servers->start_ns && pid != getpid() &&
	       !map_get(&servers->model->by_pid, pid);
}

static bool is_found(const struct servers *servers, pid_t pid)
{
	vec_for_each(server, &servers->found)
		if (server->pid == pid)
			return true;
	return false;
}

/* A server may work in children, so this counts those that it has reaped. */
static int64_t work_ns(pid_t pid)
{
	struct proc_stat stat;

	if (!procfs_stat(pid, pid, &stat))
		return 0;
	return known_or(process_cpu_ns(pid), 0) +
	       stat.reaped_ticks * (NS_PER_S / sysconf(_SC_CLK_TCK));
}

void servers_search(struct servers *servers, const struct process *client)
{
	const struct exec *exec = process_exec(client);
	AUTO_VEC socket_vec sockets = {};

	sockets_list(client->pid, &sockets);
	vec_for_each(socket, &sockets) {
		if (!exec || !exec->tool || map_find(&servers->given_sockets, socket->inode))
			continue;

		pid_t peer = socket_peer(client->pid, socket->fd);

		if (peer && !is_found(servers, peer) && is_outside(servers, peer))
			vec_push(&servers->found,
				 (struct server){ peer, xstrdup(exec->tool), work_ns(peer) });
	}
}

void servers_check_names(struct servers *servers, const struct process *process)
{
	vec_for_each(exec, &process->execs)
		if ((*exec)->tool && tool_server((*exec)->tool))
			dict_intern(&servers->clients, (*exec)->tool);
}

static void post_note(struct inbox *inbox, const char *client, pid_t server)
{
	AUTO_FREE char *pid = server ? xasprintf("%d", server) : xstrdup("PID");

	inbox_post_note(inbox, "outside",
			"%s handed work to a server outside the tree, which this recording lacks; "
			"record the server with stackpulse-run --pid %s",
			client, pid);
}

/*
 * Returns false if the tree has the server itself. Otherwise leaves in *pid the one outside, or 0
 * if none is to be seen, as from inside a container.
 */
static bool find_known_server(const struct servers *servers, const char *mark, pid_t *pid)
{
	AUTO_VEC pid_vec all = {};
	AUTO_TEXT struct text argv = {};

	*pid = 0;
	procfs_processes(&all);
	vec_for_each(other, &all) {
		if (*other == getpid() || *other == getppid() ||
		    !procfs_read(&argv, *other, "cmdline") ||
		    !memmem(text_string(&argv), argv.count, mark, strlen(mark)))
			continue;
		if (model_live_process(servers->model, *other))
			return false;
		if (!*pid && is_outside(servers, *other))
			*pid = *other;
	}
	return true;
}

void servers_report(struct servers *servers, struct inbox *inbox)
{
	AUTO(dict_deinit) struct dict told = {};
	pid_t pid;

	vec_for_each(server, &servers->found) {
		if (work_ns(server->pid) - server->cpu_before_ns < BUSY_NS)
			continue;
		post_note(inbox, server->client, server->pid);
		dict_at_string(&told, server->client);
	}
	vec_for_each(entry, &servers->clients.entries) {
		const char *client = (*entry)->key;

		if (!dict_find_string(&told, client) &&
		    find_known_server(servers, tool_server(client), &pid))
			post_note(inbox, client, pid);
	}
}
