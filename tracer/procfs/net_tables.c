/* Parsing net/unix, net/tcp and their like. */
#include "tracer/procfs/net_tables.h"

#include <arpa/inet.h>
#include <inttypes.h>

#include "tracer/procfs/procfs.h"

#define TCP_STATE_LISTEN 0x0a

static const struct table {
	const char *file, *protocol;
} tables[] = {
	{ "net/tcp", "TCP" }, { "net/tcp6", "TCP" }, { "net/unix", "Unix" },
	{ "net/udp", "UDP" }, { "net/udp6", "UDP" },
};

/* The kernel prints an address as 32-bit words in the machine's byte order. */
static void format_address(struct endpoint *endpoint, const char *hexadecimal)
{
	uint32_t words[4] = {};
	int count = sscanf(hexadecimal, "%8x%8x%8x%8x", words, words + 1, words + 2, words + 3);

	inet_ntop(count > 1 ? AF_INET6 : AF_INET, words, endpoint->address,
		  sizeof(endpoint->address));
}

static bool parse_line(const struct table *table, const char *line, struct net_socket *socket)
{
	char local[33], remote[33];
	unsigned int state;

	*socket = (struct net_socket){ table->protocol,
				       .is_unix = !strcmp(table->protocol, "Unix") };
	if (socket->is_unix)
		return sscanf(line, "%*s %*s %*s %*s %*s %*s %" SCNu64 " %127[^\n]", &socket->inode,
			      socket->path) >= 1;
	if (sscanf(line, "%*s %32[0-9A-F]:%x %32[0-9A-F]:%x %x %*s %*s %*s %*s %*s %" SCNu64, local,
		   &socket->local.port, remote, &socket->remote.port, &state, &socket->inode) != 6)
		return false;
	format_address(&socket->local, local);
	format_address(&socket->remote, remote);
	socket->listens = state == TCP_STATE_LISTEN;
	return true;
}

static bool find(pid_t tid, bool (*matches)(const struct net_socket *, uint64_t), uint64_t wanted,
		 struct net_socket *socket)
{
	AUTO_TEXT struct text contents = {};

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		char *rest = procfs_read(&contents, tid, tables[i].file) ? contents.items : NULL;

		for (const char *line; (line = strsep(&rest, "\n"));)
			if (parse_line(&tables[i], line, socket) && matches(socket, wanted))
				return true;
	}
	return false;
}

static bool has_inode(const struct net_socket *socket, uint64_t inode)
{
	return socket->inode == inode;
}

static bool listens_on(const struct net_socket *socket, uint64_t port)
{
	return socket->listens && socket->local.port == port;
}

bool net_socket_by_inode(pid_t tid, uint64_t inode, struct net_socket *socket)
{
	return find(tid, has_inode, inode, socket);
}

bool net_socket_listening_on(pid_t tid, unsigned int port, struct net_socket *socket)
{
	return find(tid, listens_on, port, socket);
}
