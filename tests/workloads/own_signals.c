/*
 * own_signals CASE: uses CPU time while it looks for any trace of a sampler's signals or timers.
 * It prints what it found.
 */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "burn.h"

static volatile sig_atomic_t counts[NSIG];

static void count(int signal)
{
	counts[signal]++;
}

static NOINLINE void masked(void)
{
	sigset_t all, pending;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	burn_ms(150 * slowdown);
	sigpending(&pending);
	printf("pending %d, taken %d\n", !sigisemptyset(&pending),
	       sigtimedwait(&all, NULL, &(struct timespec){}) > 0);
}

/* The C library would leave its own signals out of the mask. */
static void masked_directly(void)
{
	uint64_t all = UINT64_MAX;

	syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof(all));
	burn_ms(150);
}

/* Has a handler for every signal and two timers, and says which signals came, until told to end. */
static void handlers(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };
	timer_t timer;

	for (int signal = 1; signal < NSIG; signal++)
		sigaction(signal, &(struct sigaction){ .sa_handler = count }, NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){ { 0, 10000 }, { 0, 10000 } }, NULL);
	timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer);
	timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 20000000 }, NULL);
	fclose(fopen("ready", "w"));
	while (access("finish", F_OK))
		burn_ms(1);
	burn_ms(100);
	for (int signal = 1; signal < NSIG; signal++)
		if (counts[signal])
			printf("%d\n", signal);
}

static void *brief(void *unused)
{
	return unused;
}

static void many_threads(void)
{
	pthread_t thread;
	char line[256];
	int timers = 0;

	for (int i = 0; i < 300; i++)
		if (pthread_create(&thread, NULL, brief, NULL) || pthread_join(thread, NULL))
			errx(2, "no thread");

	FILE *list = fopen("/proc/self/timers", "r");

	while (list && fgets(line, sizeof(line), list))
		timers += !strncmp(line, "ID:", 3);
	printf("%d\n", timers);
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";

	if (!strcmp(name, "masked"))
		masked();
	else if (!strcmp(name, "masked-directly"))
		masked_directly();
	else if (!strcmp(name, "handlers"))
		handlers();
	else if (!strcmp(name, "many-threads"))
		many_threads();
	else
		errx(2, "no case %s", name);
	return 0;
}
