/* Calls each function of assembly.S for 40 ms from a function of its own. */
#include "../burn.h"

void frameless(long turns), pushing(long turns), late_push(long turns), framed(long turns);

static void (*volatile pointer)(long turns) = frameless;

#define CALLER(name, callee)                                                                      \
	NOINLINE void name(void);                                                                 \
	NOINLINE void name(void)                                                                  \
	{                                                                                         \
		for (long end_us = thread_cpu_us() + 40000 * slowdown; thread_cpu_us() < end_us;) \
			callee(10000000);                                                         \
	}

CALLER(call_frameless, frameless)
CALLER(call_pushing, pushing)
CALLER(call_late_push, late_push)
CALLER(call_framed, framed)
CALLER(call_pointer, pointer)

int main(void)
{
	call_frameless();
	call_pushing();
	call_late_push();
	call_framed();
	call_pointer();
	return 0;
}
