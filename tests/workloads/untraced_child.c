/* untraced_child MS [COUNT]: children made with CLONE_UNTRACED each use that much CPU, in turn. */
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	long children = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
	clock_t each = strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000);

	while (children--) {
		if (!syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0)) {
			while (clock() < each)
				continue;
			_exit(0);
		}
		wait(NULL);
	}
	return 0;
}
