/* Two functions with the same code, which a linker may fold, and one function with two names. */
#include "../burn.h"

void busy(long ms), idle(long ms), public_name(long ms);

NOINLINE void busy(long ms)
{
	burn_ms(ms);
}

NOINLINE void idle(long ms)
{
	burn_ms(ms);
}

NOINLINE void public_name(long ms)
{
	burn_ms(ms + 1);
}

void __internal_name(long ms) __attribute__((alias("public_name")));

int main(int argc, char **argv)
{
	if (!argv[0])
		idle(argc);
	busy(40);
	public_name(40);
	return 0;
}
