/* Parsing net/unix, net/tcp and their like. */
#include "tracer/procfs/net_tables.h"

#include <arpa/inet.h>
#include <inttypes.h>

#include "tracer/procfs/procfs.h"

#define TCP_STATE_LISTEN 0x0a
#define UNIX_FLAG_LISTENS 0x10000 /* __SO_ACCEPTCON */

static const struct table {
	const char *file, *protocol;
} tables[] = {
	/* The first is the quickest to read. */
	{ "net/unix", "Unix" }, { "net/tcp", "TCP" },  { "net/tcp6", "TCP" },
	{ "net/udp", "UDP" },	{ "net/udp6", "UDP" },
};

/* The kernel prints an address as 32-bit words in the machine's byte order. */
static void format_address(struct endpoint *endpoint, const char *hexadecimal)
{
	uint32_t words[4] = {};
	int count = sscanf(hexadecimal, "%8x%8x%8x%8x", words, words + 1, words + 2, words + 3);
	/* Java reaches IPv4 addresses through IPv6 sockets. */
	bool mapped = !words[0] && !words[1] && words[2] == htonl(0xffff);

	inet_ntop(count > 1 && !mapped ? AF_INET6 : AF_INET, mapped ? words + 3 : words,
		  endpoint->address, sizeof(endpoint->address));
}

static bool parse_unix_line(const char *line, struct net_socket *socket)
{
	unsigned int flags;

	if (sscanf(line, "%*s %*s %*s %x %*s %*s %" SCNu64 " %127[^\n]", &flags, &socket->inode,
		   socket->path) < 2)
		return false;
	socket->listens = flags & UNIX_FLAG_LISTENS;
	return true;
}

static bool parse_line(const struct table *table, const char *line, struct net_socket *socket)
{
	char local[33], remote[33];
	unsigned int state;

	*socket = (struct net_socket){ table->protocol,
				       .is_unix = !strcmp(table->protocol, "Unix") };
	if (socket->is_unix)
		return parse_unix_line(line, socket);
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

void net_socket_add_address(struct text *out, const struct net_socket *socket)
{
	const struct endpoint *end = socket->remote.port ? &socket->remote : &socket->local;

	if (socket->is_unix)
		text_add(out, socket->path);
	else if (strchr(end->address, ':'))
		text_printf(out, "[%s]:%u", end->address, end->port);
	else
		text_printf(out, "%s:%u", end->address, end->port);
}
