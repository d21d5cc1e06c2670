/*
 * cut_calls CASE: makes system calls that a signal can cut short, while a child sends signals
 * that this process ignores. Each must end as it does with no signal at all.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define SIZE (1 << 20)
#define WAIT_MS 60

static unsigned char sent[SIZE], received[SIZE];
static const struct timespec wait_time = { .tv_nsec = WAIT_MS * 1000000L };

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void expect(const char *what, long got, long wanted)
{
	if (got != wanted)
		errx(1, "%s gave %ld (%s), not %ld", what, got, strerror(errno), wanted);
}

/* SIGWINCH is ignored by default, and SIGUSR2 on request. They come until the parent has gone. */
static void start_signals(void)
{
	pid_t parent = getpid();

	signal(SIGUSR2, SIG_IGN);
	if (fork())
		return;
	for (int i = 0; getppid() == parent; i++) {
		kill(parent, i % 2 ? SIGWINCH : SIGUSR2);
		usleep(2000);
	}
	_exit(0);
}

/* Moves the bytes in pieces, so that the other end has to wait many times. */
static pid_t start_peer(int fd, bool reads)
{
	pid_t peer = fork();
	ssize_t moved = 1;

	if (peer)
		return peer;
	for (size_t done = 0; done < SIZE && moved > 0; done += moved) {
		size_t piece = SIZE - done < 50000 ? SIZE - done : 50000;

		usleep(2000);
		moved = reads ? read(fd, received + done, piece) : write(fd, sent + done, piece);
	}
	_exit(reads && memcmp(sent, received, SIZE));
}

static long transfer(const char *call, int fd, unsigned char *bytes)
{
	struct iovec parts[] = { { bytes, 10 },
				 { bytes + 10, SIZE / 2 },
				 { bytes, 0 },
				 { bytes + 10 + SIZE / 2, SIZE / 2 - 10 } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = 4 };

	if (!strcmp(call, "write"))
		return write(fd, bytes, SIZE);
	if (!strcmp(call, "writev"))
		return writev(fd, parts, 4);
	if (!strcmp(call, "send"))
		return send(fd, bytes, SIZE, 0);
	if (!strcmp(call, "sendmsg"))
		return sendmsg(fd, &message, 0);
	if (!strcmp(call, "recv"))
		return recv(fd, bytes, SIZE, MSG_WAITALL);
	return recvmsg(fd, &message, MSG_WAITALL);
}

static void check_transfer(const char *call)
{
	bool receives = call[0] == 'r';
	int ends[2], status;

	if (call[0] == 'w' ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		err(2, "no pipe");

	pid_t peer = start_peer(ends[0], !receives);

	memset(received, 0, SIZE);
	expect(call, transfer(call, ends[1], receives ? received : sent), SIZE);
	waitpid(peer, &status, 0);
	expect("comparing the bytes", receives ? memcmp(sent, received, SIZE) : status, 0);
}

static void transfers(void)
{
	static const char *const calls[] = {
		"write", "writev", "send", "sendmsg", "recv", "recvmsg"
	};
	int random = open("/dev/urandom", O_RDONLY);

	start_signals();
	for (size_t i = 0; i < sizeof(calls) / sizeof(calls[0]); i++)
		check_transfer(calls[i]);
	for (int i = 0; i < 4; i++) {
		expect("getrandom", getrandom(received, SIZE, 0), SIZE);
		expect("read", read(random, received, SIZE), SIZE);
	}
}

/*
 * The signals never end, so a wait that started again at each would not either. A socket counts its
 * timeout in ticks, and can end one early.
 */
#define EXPECT_WAIT(call, result)                             \
	do {                                                  \
		long start_ms = now_ms();                     \
		expect(#call, call, result);                  \
		if (now_ms() - start_ms < WAIT_MS - 10)       \
			errx(1, "%s ended too early", #call); \
	} while (0)

static void waits(void)
{
	struct epoll_event event;
	sigset_t none;
	int word = 0, ends[2];

	socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 0, WAIT_MS * 1000L },
		   sizeof(struct timeval));
	sigemptyset(&none);
	EXPECT_WAIT(read(ends[0], received, 1) < 0 ? errno : 0, EAGAIN);
	EXPECT_WAIT(epoll_wait(epoll_create1(0), &event, 1, WAIT_MS), 0);
	EXPECT_WAIT(sigtimedwait(&none, NULL, &wait_time) < 0 ? errno : 0, EAGAIN);
	EXPECT_WAIT(nanosleep(&wait_time, NULL), 0);
	EXPECT_WAIT(nanosleep(&wait_time, &(struct timespec){}), 0);
	EXPECT_WAIT(poll(NULL, 0, WAIT_MS), 0);
	EXPECT_WAIT(syscall(SYS_futex, &word, FUTEX_WAIT, 0, &wait_time) < 0 ? errno : 0,
		    ETIMEDOUT);
}

static void forbid_restart_syscall(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_restart_syscall, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, code }))
		err(2, "cannot install a filter");
}

static void do_nothing(int signal)
{
	(void)signal;
}

/* A call that the tracer has already had to finish must still yield to a real handler. */
static void handlers(void)
{
	struct epoll_event event;
	int ends[2];

	start_signals();
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
	ualarm(50000, 50000);
	expect("epoll_wait", epoll_wait(epoll_create1(0), &event, 1, 99999) < 0 ? errno : 0, EINTR);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = do_nothing, .sa_flags = SA_RESTART },
		  NULL);
	if (pipe(ends))
		err(2, "no pipe");
	expect("write", write(ends[1], sent, SIZE), fcntl(ends[1], F_GETPIPE_SZ));
	ualarm(0, 0);
}

/* Prints by how many milliseconds a wait overran, when a child ended late in it. */
static void late_child(void)
{
	long length_ms = 2000 * slowdown, start_ms = now_ms();
	struct epoll_event event;

	if (!fork())
		_exit(usleep(length_ms * 900));
	expect("epoll_wait", epoll_wait(epoll_create1(0), &event, 1, (int)length_ms), 0);
	printf("%ld\n", (now_ms() - start_ms - length_ms) / slowdown);
}

static void *compute(void *unused)
{
	burn_ms(100000);
	return unused;
}

/* A thread that stops for a sample may take the SIGCHLD that woke another. */
static void threads(void)
{
	struct epoll_event event;
	int epoll = epoll_create1(0);
	pthread_t thread;

	pthread_create(&thread, NULL, compute, NULL);
	for (int i = 0; i < 50; i++) {
		if (!fork())
			_exit(usleep(1000));
		expect("epoll_wait", epoll_wait(epoll, &event, 1, 5), 0);
		wait(NULL);
	}
}

static void *wait_for_nothing(void *unused)
{
	struct epoll_event event;

	for (int epoll = epoll_create1(0);;)
		expect("epoll_wait", epoll_wait(epoll, &event, 1, 5), 0);
	return unused;
}

/* While the thread that forks is stopped, SIGCHLD wakes another. */
static void bystander(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, wait_for_nothing, NULL);
	for (int i = 0; i < 500; i++)
		if (!fork())
			_exit(0);
	while (wait(NULL) > 0)
		continue;
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";

	for (size_t i = 0; i < SIZE; i++)
		sent[i] = (unsigned char)(i % 251);
	if (!strcmp(name, "transfers")) {
		transfers();
	} else if (!strcmp(name, "waits")) {
		start_signals();
		waits();
		forbid_restart_syscall();
		waits();
	} else if (!strcmp(name, "handlers")) {
		handlers();
	} else if (!strcmp(name, "late-child")) {
		late_child();
	} else if (!strcmp(name, "threads")) {
		threads();
	} else if (!strcmp(name, "bystander")) {
		bystander();
	} else {
		errx(2, "no case %s", name);
	}
	return 0;
}
