/* Using a known amount of CPU time, however fast or busy the machine is. */
#pragma once

#include <stdlib.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* After a call, keeps the compiler from turning that call into a jump. */
#define KEEP_FRAME() __asm__ volatile("")

/* What the tests stretch times by, on emulated processors. */
static long slowdown = 1;

__attribute__((constructor)) static void read_slowdown(void)
{
	const char *factor = getenv("SLOWDOWN");

	if (factor)
		slowdown = atol(factor);
}

ALWAYS_INLINE long thread_cpu_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/*
 * Spins in the calling function. Reading the clock lets a busy machine switch threads between its
 * ticks, at which timers fire, so each round takes a quarter of what is left.
 */
ALWAYS_INLINE void burn_ms(long ms)
{
	long end_us = thread_cpu_us() + ms * 1000, turns = 200000 * slowdown;

	for (long now_us = thread_cpu_us(), before_us; (before_us = now_us) < end_us;) {
		for (long i = 0; i < turns; i++)
			__asm__ volatile("");
		now_us = thread_cpu_us();
		turns = 200000 * slowdown +
			turns * (end_us - now_us) / (4 * (now_us - before_us) + 1);
	}
}
