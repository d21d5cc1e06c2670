/* hold_thread TID: keeps one thread of another process stopped until that process ends. */
#include <err.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

int main(int argc, char **argv)
{
	pid_t tid = argc > 1 ? atoi(argv[1]) : 0;

	if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) || ptrace(PTRACE_INTERRUPT, tid, NULL, NULL))
		err(2, "cannot hold thread %d", tid);
	while (waitpid(tid, NULL, __WALL) > 0)
		continue;
	return 0;
}
