/*
 * blocked MODE: waits in one way, for a peer that it sets up itself, until it is killed or two
 * minutes have passed. It writes the address or the path of what it waits for to the file MODE.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static FILE *announcement;

static int must(int result)
{
	if (result < 0) {
		perror("blocked");
		exit(1);
	}
	return result;
}

static void *read_byte(void *fd)
{
	char byte;

	exit(read(*(int *)fd, &byte, 1) != 1);
}

/* Nobody accepts, but the kernel completes the connection. */
static int connect_to_self(void *address, socklen_t size)
{
	int family = ((struct sockaddr *)address)->sa_family;
	int listener = must(socket(family, SOCK_STREAM, 0));
	int client = must(socket(family, SOCK_STREAM, 0));

	must(bind(listener, address, size));
	must(listen(listener, 1));
	must(getsockname(listener, address, &size));
	must(connect(client, address, size));
	return client;
}

static int connect_by_tcp(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int client = connect_to_self(&address, sizeof(address));

	fprintf(announcement, "127.0.0.1:%d", ntohs(address.sin_port));
	return client;
}

static void watch(int epoll, int fd)
{
	must(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }));
}

/* As an event loop does, it also watches a pipe and a socket by which it can wake itself. */
static void run_event_loop(int fd)
{
	int epoll = must(epoll_create1(0)), pipe_ends[2], pair[2];
	struct epoll_event event;

	must(pipe(pipe_ends));
	must(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	watch(epoll, pipe_ends[0]);
	watch(epoll, pair[0]);
	if (fd >= 0)
		watch(epoll, fd);
	while (epoll_wait(epoll, &event, 1, 500) <= 0)
		continue;
}

static void on_tcp(void)
{
	run_event_loop(connect_by_tcp());
}

static void on_nothing(void)
{
	run_event_loop(-1);
}

static void on_unix(void)
{
	struct sockaddr_un address = { AF_UNIX, "unix.socket" };
	int client = connect_to_self(&address, sizeof(address));

	fputs(address.sun_path, announcement);
	read_byte(&client);
}

static void on_terminal(void)
{
	int master = must(posix_openpt(O_RDWR | O_NOCTTY));

	must(unlockpt(master));

	int slave = must(open(ptsname(master), O_RDWR | O_NOCTTY));

	fputs(ptsname(master), announcement);
	read_byte(&slave);
}

/* The lock belongs to an open file, so /proc/locks does not say who has it. */
static void on_open_file_lock(void)
{
	struct flock lock = { .l_type = F_WRLCK };
	int held = must(open("ofd.lock", O_RDWR | O_CREAT, 0644));

	must(fcntl(held, F_OFD_SETLK, &lock));
	if (must(fork())) {
		fprintf(announcement, "%d", getpid());
		pause();
	}
	alarm(120);
	close(held);
	fcntl(must(open("ofd.lock", O_RDWR)), F_OFD_SETLKW, &lock);
}

static void *announce_and_read(void *fd)
{
	dprintf(must(creat("tid", 0644)), "%d", gettid());
	return read_byte(fd);
}

static void on_thread(void)
{
	int client = connect_by_tcp();
	pthread_t thread;

	pthread_create(&thread, NULL, announce_and_read, &client);
	pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "tcp", on_tcp },	     { "nothing", on_nothing },	   { "unix", on_unix },
		{ "terminal", on_terminal }, { "ofd", on_open_file_lock }, { "thread", on_thread },
	};

	alarm(120);
	if (argc != 2 || !(announcement = fopen(argv[1], "w")))
		return 2;
	setbuf(announcement, NULL);
	for (size_t i = 0; i < sizeof(modes) / sizeof(*modes); i++)
		if (!strcmp(argv[1], modes[i].name))
			modes[i].run();
	return 2;
}
