/*
 * wakes_others MS: computes, and wakes another thread after each burst, which is where a busy
 * machine takes the CPU away. Prints the percentage of its CPU time that `compute` took.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

#include "burn.h"

static sem_t turn;

static NOINLINE void compute(void)
{
	for (long i = 0; i < 1000000; i++)
		__asm__ volatile("");
}

static void *be_woken(void *unused)
{
	while (!sem_wait(&turn))
		continue;
	return unused;
}

int main(int argc, char **argv)
{
	long end_us = (argc > 1 ? atol(argv[1]) : 1000) * 1000, inside_us = 0;
	pthread_t thread;

	sem_init(&turn, 0, 0);
	pthread_create(&thread, NULL, be_woken, NULL);
	for (long before_us; (before_us = thread_cpu_us()) < end_us; sem_post(&turn)) {
		compute();
		inside_us += thread_cpu_us() - before_us;
	}
	printf("%ld\n", 100 * inside_us / (clock() / (CLOCKS_PER_SEC / 1000000)));
	return 0;
}
