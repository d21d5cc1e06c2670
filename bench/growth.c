/*
 * growth processes|threads|mappings|binaries|files COUNT: a job that is large in one way only. Each
 * item does the same work, and all of them exist at once, so a search through them would show.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME_BYTES 32

static int gate[2]; /* a pipe, on which tasks wait until the last has started */

static void must(int succeeded, const char *what)
{
	if (!succeeded)
		err(1, "%s", what);
}

static void spin(int rounds)
{
	for (volatile int i = 0; i < rounds; i++)
		continue;
}

static void *work_and_wait(void *unused)
{
	spin(200000);
	must(!read(gate[0], &(char){ 0 }, 1), "read");
	return unused;
}

static void processes(int count)
{
	for (int i = 0; i < count; i++) {
		pid_t pid = fork();

		must(pid >= 0, "fork");
		if (!pid) {
			close(gate[1]);
			work_and_wait(NULL);
			_exit(0);
		}
	}
	close(gate[1]);
	while (wait(NULL) > 0)
		continue;
}

static void threads(int count)
{
	pthread_t *ids = calloc(count, sizeof(*ids));
	pthread_attr_t small_stack;

	pthread_attr_init(&small_stack);
	pthread_attr_setstacksize(&small_stack, (size_t)256 << 10);
	for (int i = 0; i < count; i++)
		must(ids && !pthread_create(&ids[i], &small_stack, work_and_wait, NULL), "thread");
	close(gate[1]);
	for (int i = 0; i < count; i++)
		pthread_join(ids[i], NULL);
	free(ids);
}

static void mappings(int count)
{
	int self = open("/proc/self/exe", O_RDONLY);

	for (int i = 0; i < count; i++) {
		must(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, self, 0) != MAP_FAILED,
		     "mmap");
		spin(50000);
	}
}

static int create_numbered(int number, char name[NAME_BYTES])
{
	snprintf(name, NAME_BYTES, "./growth-%d", number);

	int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0755);

	must(fd >= 0, name);
	return fd;
}

static void remove_numbered(int count)
{
	char name[NAME_BYTES];

	for (int i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "growth-%d", i);
		unlink(name);
	}
}

/* Runs copies of this program, each with other bytes at its end. */
static void binaries(int count)
{
	int self = open("/proc/self/exe", O_RDONLY);
	char name[NAME_BYTES];

	for (int i = 0; i < count; i++) {
		int copy = create_numbered(i, name);

		must(sendfile(copy, self, &(off_t){ 0 }, 1 << 30) > 0 && dprintf(copy, "%d", i) > 0,
		     name);
		close(copy);
		if (!fork()) {
			execl(name, name, "spin", "3000000", NULL);
			err(1, "%s", name);
		}
		wait(NULL);
	}
	remove_numbered(count);
}

static void files(int count)
{
	char name[NAME_BYTES];

	for (int i = 0; i < count; i++)
		close(create_numbered(i, name));
	remove_numbered(count);
}

static const struct {
	const char *name;
	void (*run)(int count);
} jobs[] = {
	{ "processes", processes }, { "threads", threads }, { "mappings", mappings },
	{ "binaries", binaries },   { "files", files },	    { "spin", spin },
};

int main(int argc, char **argv)
{
	must(!pipe2(gate, O_CLOEXEC), "pipe");
	for (size_t i = 0; argc == 3 && i < sizeof(jobs) / sizeof(jobs[0]); i++) {
		if (!strcmp(argv[1], jobs[i].name)) {
			jobs[i].run((int)strtol(argv[2], NULL, 10));
			return 0;
		}
	}
	errx(2, "usage: growth processes|threads|mappings|binaries|files COUNT");
}
