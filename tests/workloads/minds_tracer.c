/*
 * Code that a tracer would break. It is built into a program or a library with one of:
 *   -DASKS    reads whether it is being debugged, as test frameworks do
 *   -DIMPORTS has a child call ptrace through the C library
 *   -DNUMBER  has a child call it by its number
 * It returns 0 if all is as it is untraced.
 */
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int check(void);

#ifdef ASKS
int check(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	int tracer = -1;

	while (fgets(line, sizeof(line), status) && sscanf(line, "TracerPid: %d", &tracer) != 1)
		continue;
	return tracer != 0;
}
#else
int check(void)
{
	int status = 1;

#ifdef IMPORTS
	/* Far too late for anything but the import to give it away. */
	for (int i = 0; i < 1000; i++)
		getppid();
	if (!fork())
		_exit(ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0);
#else
	if (!fork())
		_exit(syscall(SYS_ptrace, PTRACE_TRACEME, 0, NULL, NULL) != 0);
#endif
	wait(&status);
	return status != 0;
}
#endif
