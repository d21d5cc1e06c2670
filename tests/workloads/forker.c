/*
 * forker COUNT [MICROSECONDS]: spins for a moment and then forks a child that does nothing, as a
 * shell does, COUNT times. Prints the nanoseconds of CPU that it spent in `spin`.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int64_t cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static __attribute__((noinline)) int64_t spin(int64_t ns)
{
	int64_t start_ns = cpu_ns(), spent_ns = 0;

	while (spent_ns < ns) {
		for (volatile int i = 0; i < 50000; i++)
			continue;
		spent_ns = cpu_ns() - start_ns;
	}
	return spent_ns;
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	long spin_us = argc > 2 ? strtol(argv[2], NULL, 10) : 400;
	int64_t spun_ns = 0;

	while (count--) {
		spun_ns += spin(spin_us * 1000);
		if (!fork())
			_exit(0);
		wait(NULL);
	}
	printf("%lld\n", (long long)spun_ns);
	return 0;
}
