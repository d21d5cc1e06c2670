/*
 * hang MODE [ARGUMENT]: gets stuck in one way, or is merely slow. It creates the file "ready" just
 * before, and ends within two minutes, or with status 0 on SIGTERM.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_locked;
static volatile int forever = 1;
static const char *argument;

static void announce(int number)
{
	FILE *file = fopen("ready.tmp", "w");

	fprintf(file, "%d\n", number);
	fclose(file);
	rename("ready.tmp", "ready");
}

static void in_thread(void *(*body)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, body, NULL);
	pthread_join(thread, NULL);
}

static NOINLINE void spin_forever(void)
{
	announce(getpid());
	while (forever)
		continue;
}

/* By the clock, so that the stack grows as fast on a busy machine as on an idle one. */
static NOINLINE void descend(void)
{
	volatile char frame[2048];

	frame[0] = 1;
	usleep(2000 * slowdown);
	if (forever)
		descend();
	frame[1] = frame[0];
}

static NOINLINE void *recurse_body(void *unused)
{
	announce(gettid());
	descend();
	KEEP_FRAME();
	return unused;
}

static void recurse(void)
{
	recurse_body(NULL);
}

static void recurse_in_thread(void)
{
	in_thread(recurse_body);
}

/* Before Linux 6.7, any thread's stack may get huge pages. */
static void recurse_on_huge_pages(void)
{
	size_t size = 8 << 20;
	void *stack = aligned_alloc(size, size);
	pthread_attr_t attributes;
	pthread_t thread;

	madvise(stack, size, MADV_HUGEPAGE);
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, size);
	pthread_create(&thread, &attributes, recurse_body, NULL);
	pthread_join(thread, NULL);
}

static NOINLINE void *lock_right_then_left(void *unused)
{
	pthread_mutex_lock(&right);
	pthread_barrier_wait(&both_locked);
	pthread_mutex_lock(&left);
	return unused;
}

static NOINLINE void lock_left_then_right(void)
{
	pthread_t thread;

	pthread_barrier_init(&both_locked, NULL, 2);
	pthread_create(&thread, NULL, lock_right_then_left, NULL);
	pthread_mutex_lock(&left);
	pthread_barrier_wait(&both_locked);
	announce(getpid());
	pthread_mutex_lock(&right);
	KEEP_FRAME();
}

static NOINLINE void read_input(void)
{
	char byte;

	announce(getpid());
	exit(read(STDIN_FILENO, &byte, 1) != 1);
}

/* Fails if the call is interrupted, as it is by any stop. */
static NOINLINE void await_event(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(0);

	epoll_ctl(epoll, EPOLL_CTL_ADD, STDIN_FILENO, &event);
	announce(getpid());
	exit(epoll_wait(epoll, &event, 1, -1) != 1);
}

static void accept_nobody(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (struct sockaddr *)&address, &size))
		exit(1);
	announce(ntohs(address.sin_port));
	accept(listener, NULL, NULL);
}

/* Waits for a child whose output it has not read. */
static NOINLINE void wait_before_reading(void)
{
	int ends[2];

	if (pipe(ends))
		exit(1);
	if (!fork()) {
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
		close(ends[0]);
		announce(getpid());
		while (dprintf(ends[1], "%4096s", "") > 0)
			continue;
		exit(1);
	}
	wait(NULL);
	KEEP_FRAME();
}

/* Computes, and redraws a progress bar. */
static void work_slowly(void)
{
	int log = open(argument, O_WRONLY | O_CREAT, 0644);

	announce(getpid());
	for (int step = 0; forever; step++) {
		dprintf(log, "\r\033[Kstep %d", step);
		burn_ms(1);
		usleep(2000);
	}
}

static void end_quietly(int signal)
{
	_exit(signal != SIGTERM);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "spin", spin_forever },
		{ "recurse", recurse },
		{ "recurse-in-thread", recurse_in_thread },
		{ "recurse-on-huge-pages", recurse_on_huge_pages },
		{ "deadlock", lock_left_then_right },
		{ "read", read_input },
		{ "epoll", await_event },
		{ "accept", accept_nobody },
		{ "slow", work_slowly },
		{ "full-pipe", wait_before_reading },
	};

	/* Lets a process that is not an ancestor look, where Yama would refuse. */
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	signal(SIGTERM, end_quietly);
	alarm(120);
	argument = argv[argc - 1];
	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++)
		if (!strcmp(argv[1], modes[i].name))
			modes[i].run();
	return 2;
}
