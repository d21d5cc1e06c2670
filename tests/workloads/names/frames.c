/* frames KIND [ARGUMENT]: spends CPU time under a kind of frame that is hard to unwind or name. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "../burn.h"

#define MS 60

static NOINLINE void spin(void)
{
	burn_ms(MS);
}

#define REPEAT(statement)                                                                      \
	for (long end_us = thread_cpu_us() + MS * 1000L * slowdown; thread_cpu_us() < end_us;) \
		for (int i = 0; i < 1000; i++)                                                 \
	statement

static NOINLINE void handler(int number)
{
	(void)number;
	spin();
	KEEP_FRAME();
}

static NOINLINE void in_signal(const char *argument)
{
	(void)argument;
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	KEEP_FRAME();
}

static NOINLINE void in_vdso(const char *argument)
{
	struct timespec now;

	(void)argument;
	REPEAT(clock_gettime(CLOCK_MONOTONIC, &now));
}

static NOINLINE void in_kernel(const char *path)
{
	static char buffer[4096];
	int fd = open(path, O_RDONLY);

	REPEAT(if (read(fd, buffer, sizeof(buffer)) < 0) exit(1));
}

static NOINLINE void in_loader(const char *library)
{
	REPEAT(dlclose(dlopen(library, RTLD_NOW)));
}

static NOINLINE void in_library(const char *library)
{
	int (*run)(int, char **) = dlsym(dlopen(library, RTLD_NOW), "main");

	run(2, (char *[]){ "", "60" });
	KEEP_FRAME();
}

static NOINLINE void *thread_body(void *argument)
{
	spin();
	return argument;
}

static NOINLINE void in_thread(const char *argument)
{
	pthread_t thread;

	(void)argument;
	pthread_create(&thread, NULL, thread_body, NULL);
	pthread_join(thread, NULL);
}

static NOINLINE void fiber_body(void)
{
	spin();
	KEEP_FRAME();
}

static NOINLINE void in_fiber(const char *argument)
{
	static char stack[65536];
	ucontext_t home, fiber;

	(void)argument;
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	fiber.uc_link = &home;
	makecontext(&fiber, fiber_body, 0);
	swapcontext(&home, &fiber);
}

static NOINLINE void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		spin();
	KEEP_FRAME();
}

static NOINLINE void in_recursion(const char *depth)
{
	recurse(atoi(depth));
	KEEP_FRAME();
}

static NOINLINE void in_large_frame(const char *argument)
{
	volatile char large[128 << 10];

	large[0] = !argument;
	spin();
	(void)large[0];
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(const char *argument);
	} kinds[] = {
		{ "signal", in_signal },       { "vdso", in_vdso },	    { "kernel", in_kernel },
		{ "loader", in_loader },       { "library", in_library },   { "thread", in_thread },
		{ "recursion", in_recursion }, { "large", in_large_frame }, { "fiber", in_fiber },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(kinds) / sizeof(kinds[0]); i++)
		if (!strcmp(argv[1], kinds[i].name)) {
			kinds[i].run(argv[2]);
			return 0;
		}
	return 2;
}
