/*
 * jit early|late|stale|damaged: runs a copy of a loop from anonymous memory, as a JIT compiler
 * would, and writes a perf map for it: before, after, dated last year, or full of noise. With
 * -DTRAMPOLINE the copy only calls back, as those of `python -X perf` do.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utime.h>

#include "../burn.h"

#ifdef TRAMPOLINE
#define CALLS_BETWEEN_CLOCKS slowdown
#else
#define CALLS_BETWEEN_CLOCKS 100
#endif

extern char __start_compiled[], __stop_compiled[];

static NOINLINE void interpret(void)
{
	burn_ms(1);
}

__attribute__((section("compiled"), used)) static void original(void (*callee)(void))
{
#ifdef TRAMPOLINE
	callee();
	KEEP_FRAME();
#else
	for (volatile int i = !callee; i < 200000; i++) {
	}
#endif
}

static void write_map(const char *when, const char *code, size_t size)
{
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	unlink(path);

	FILE *map = fopen(path, "wx");

	if (!map)
		exit(1);
	for (int i = 0; !strcmp(when, "damaged") && i < 100000; i++)
		fputc(i * i % 251, map);
	fprintf(map, "%lx %zx compiled %s\n", (unsigned long)code, size, when);
	fclose(map);
	if (!strcmp(when, "stale"))
		utime(path, &(struct utimbuf){ .modtime = time(NULL) - 365 * 86400 });
}

int main(int argc, char **argv)
{
	size_t size = __stop_compiled - __start_compiled;
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (argc < 2 || code == MAP_FAILED)
		return 2;
	memcpy(code, __start_compiled, size);
	__builtin___clear_cache(code, code + size);
	if (strcmp(argv[1], "late"))
		write_map(argv[1], code, size);
	/* A busy kernel switches tasks when one reads its clock, and no tick then finds it running.
	 */
	for (long end_us = thread_cpu_us() + 60000 * slowdown; thread_cpu_us() < end_us;)
		for (long calls = CALLS_BETWEEN_CLOCKS; calls; calls--)
			((void (*)(void (*)(void)))code)(interpret);
	/* Long enough for the recorder to have seen the samples and the process. */
	usleep(400000);
	if (!strcmp(argv[1], "late"))
		write_map(argv[1], code, size);
	return 0;
}
