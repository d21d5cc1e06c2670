/* The bpf capture on the running kernel, against what the followed processes say of themselves. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/text.h"
#include "tests/unit/test.h"
#include "tracer/capture/bpf/capture.h"

/* One capture serves every test, since loading it takes longer than they do. */
static struct inbox *inbox;
static struct bpf_capture *capture;
static VEC(struct event *) events;

/* What the last child left. */
static pid_t child;
static struct rusage child_usage;
static int64_t *told; /* shared with it */

static void keep(void *context, const struct event *event)
{
	(void)context;
	vec_push(&events, event_copy(event));
}

static void forget_events(void)
{
	while (events.count)
		free(vec_pop(&events));
}

static size_t count_of(enum event_type type)
{
	size_t count = 0;

	vec_for_each(event, &events)
		count += (*event)->type == type;
	return count;
}

static const struct event *nth_of(enum event_type type, size_t index)
{
	vec_for_each(event, &events)
		if ((*event)->type == type && !index--)
			return *event;
	fail_msg("too few events of type %d", type);
	abort();
}

static void drain(void)
{
	bpf_capture_drain(capture);
	inbox_take_rest(inbox, keep, NULL);
}

/* A zombie can be reaped a moment before it has left its CPU, and so before its last record. */
static void drain_exits(size_t count)
{
	for (int tries = 0; drain(), count_of(EVENT_PROCESS_EXIT) < count && tries < 10000; tries++)
		usleep(1000);
}

static void run_undrained(void (*body)(void))
{
	int gate[2];
	char byte;

	assert_int_equal(pipe2(gate, O_CLOEXEC), 0);
	child = fork();
	if (!child) {
		close(gate[1]);
		if (!read(gate[0], &byte, 1))
			body();
		_exit(0);
	}
	assert_ok(bpf_capture_follow(capture, child));
	close(gate[0]);
	close(gate[1]);
	assert_int_equal(wait4(child, NULL, 0, &child_usage), child);
}

static void need_capture(void)
{
#ifndef HAVE_BPF
	print_message("built without the bpf capture\n");
	skip();
#endif
	if (geteuid() || access("/sys/kernel/btf/vmlinux", R_OK)) {
		print_message("needs root, and a kernel with BTF\n");
		skip();
	}
	if (!capture) {
		inbox = inbox_create();
		told = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		assert_ok(bpf_capture_create(&(struct bpf_config){ inbox, true, true }, &capture));
	}
	drain();
	forget_events();
}

/* Runs the function in a followed child, and takes the events of that many processes. */
static void run(void (*body)(void), size_t processes)
{
	need_capture();
	run_undrained(body);
	drain_exits(processes);
	assert_int_equal(count_of(EVENT_LOST) + count_of(EVENT_LOST_TASKS), 0);
	assert_int_equal(count_of(EVENT_PROCESS_EXIT), processes);
}

static void must(bool succeeded)
{
	if (!succeeded)
		_exit(99);
}

static void burn(int64_t ns)
{
	for (int64_t until = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + ns;
	     clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < until;)
		continue;
}

static void fork_and_die(void)
{
	pid_t pid = fork();

	if (!pid)
		_exit(7);
	told[0] = waitpid(pid, NULL, 0);
	told[1] = clock_now_ns();
	raise(SIGKILL);
}

TEST(forks_and_statuses_of_the_followed_tree_only)
{
	need_capture();
	if (!fork())
		execl("/bin/true", "stranger", NULL);
	wait(NULL);
	run_undrained(fork_and_die);
	drain_exits(2);

	const struct event *inner = nth_of(EVENT_PROCESS_EXIT, 0);

	vec_for_each(event, &events)
		assert_true((*event)->pid == child || (*event)->pid == told[0]);
	assert_int_equal(count_of(EVENT_FORK), 1);
	assert_int_equal(nth_of(EVENT_FORK, 0)->fork.parent_pid, child);
	assert_int_equal(inner->pid, told[0]);
	assert_int_equal(inner->process_exit.wait_status, W_EXITCODE(7, 0));
	assert_true(inner->time_ns < told[1]);
	assert_int_equal(nth_of(EVENT_PROCESS_EXIT, 1)->process_exit.wait_status, SIGKILL);
}

#define LONG_ARGUMENTS 12
#define LONG_ARGUMENT_BYTES 100003

static char *long_argument(int index)
{
	char *argument = xcalloc(LONG_ARGUMENT_BYTES, 1);

	for (int i = 0; i < LONG_ARGUMENT_BYTES - 1; i++)
		argument[i] = (char)(1 + (i * 7 + index) % 255);
	return argument;
}

static void exec_long_command(void)
{
	char *argv[LONG_ARGUMENTS + 1] = {};

	for (int i = 0; i < LONG_ARGUMENTS; i++)
		argv[i] = long_argument(i);
	must(!chdir("/dev")); /* a mount point */
	execv("../bin/true", argv);
}

TEST(exec_has_every_byte_and_its_paths)
{
	AUTO_FREE char *exe = realpath("/bin/true", NULL);

	run(exec_long_command, 1);

	const struct event_exec *exec = &nth_of(EVENT_EXEC, 0)->exec;

	assert_string_equal(exec->filename, "../bin/true");
	assert_string_equal(exec->exe, exe);
	assert_string_equal(exec->cwd, "/dev");
	assert_int_equal(exec->argv_size, LONG_ARGUMENTS * LONG_ARGUMENT_BYTES);
	for (int i = 0; i < LONG_ARGUMENTS; i++) {
		AUTO_FREE char *argument = long_argument(i);

		assert_memory_equal(exec->argv_raw + i * LONG_ARGUMENT_BYTES, argument,
				    LONG_ARGUMENT_BYTES);
	}
	assert_int_equal(count_of(EVENT_RENAME), 0);
}

static void touch_memory(size_t bytes)
{
	must(mmap(NULL, bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) !=
	     MAP_FAILED);
}

static void use_resources(void)
{
	static char block[12345];

	must(write(open("/dev/null", O_WRONLY), block, sizeof(block)) > 0);
	must(read(open("/dev/zero", O_RDONLY), block, 777) > 0);
	touch_memory(64 * MIB);
	told[0] = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
}

TEST(usage_is_the_kernels)
{
	run(use_resources, 1);

	const struct event_thread_exit *usage = &nth_of(EVENT_THREAD_EXIT, 0)->thread_exit;
	int64_t cpu_ns = nth_of(EVENT_PROCESS_EXIT, 0)->process_exit.cpu_ns;
	int64_t reaped_us = (child_usage.ru_utime.tv_sec + child_usage.ru_stime.tv_sec) * 1000000 +
			    child_usage.ru_utime.tv_usec + child_usage.ru_stime.tv_usec;

	assert_int_equal(usage->write_bytes, 12345);
	assert_int_equal(usage->read_bytes, 777);
	assert_in_range(usage->max_rss_bytes, child_usage.ru_maxrss * KIB - MIB,
			child_usage.ru_maxrss * KIB + MIB);
	assert_true(known(nth_of(EVENT_THREAD_EXIT, 1)->thread_exit.queued_ns));
	/* The freeing of the memory counts. wait4's figure may lack the last tick. */
	assert_in_range(cpu_ns, told[0], reaped_us * NS_PER_US + 50 * NS_PER_MS);
	assert_true(cpu_ns >= reaped_us * NS_PER_US - 100 * NS_PER_US);
}

static void exec_small_and_die(void)
{
	touch_memory(64 * MIB);
	told[0] = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
	execl("/bin/sh", "sh", "-c", "kill $$", NULL);
}

TEST(peak_memory_and_cpu_time_are_split_at_an_exec)
{
	run(exec_small_and_die, 1);
	assert_in_range(nth_of(EVENT_THREAD_EXIT, 0)->thread_exit.max_rss_bytes, 1, 16 * MIB);
	assert_true(nth_of(EVENT_EXEC, 0)->exec.cpu_ns >= told[0]);
}

static void *outlive_main_thread(void *unused)
{
	told[0] = gettid();
	prctl(PR_SET_NAME, "worker");
	burn(30 * NS_PER_MS);
	(void)unused;
	_exit(5);
}

static void *exec_from_thread(void *unused)
{
	execl("/bin/sh", "sh", "-c", "exit 6", NULL);
	return unused;
}

static void leave_to_thread(void *(*start)(void *))
{
	pthread_t thread;

	burn(20 * NS_PER_MS);
	must(!pthread_create(&thread, NULL, start, NULL));
	syscall(SYS_exit, 0);
}

static void leave_to_worker(void)
{
	leave_to_thread(outlive_main_thread);
}

static void leave_to_exec(void)
{
	leave_to_thread(exec_from_thread);
}

TEST(a_process_ends_with_its_last_thread)
{
	run(leave_to_worker, 1);

	const struct event *end = vec_last(&events);

	assert_int_equal(nth_of(EVENT_FORK, 0)->tid, told[0]);
	assert_int_equal(nth_of(EVENT_RENAME, 0)->tid, told[0]);
	assert_string_equal(nth_of(EVENT_RENAME, 0)->name, "worker");
	assert_int_equal(end->type, EVENT_PROCESS_EXIT);
	assert_int_equal(end->process_exit.wait_status, W_EXITCODE(5, 0));
	assert_true(end->process_exit.cpu_ns >= 50 * NS_PER_MS);

	run(leave_to_exec, 1);
	assert_int_equal(nth_of(EVENT_EXEC, 0)->tid, child);
	assert_int_equal(vec_last(&events)->process_exit.wait_status, W_EXITCODE(6, 0));
}

static void fork_into_namespace(void)
{
	must(!unshare(CLONE_NEWPID));

	pid_t pid = fork();

	if (!pid)
		_exit(getpid());
	told[0] = waitpid(pid, NULL, 0);
}

TEST(a_child_in_a_pid_namespace_has_the_recorders_pid)
{
	run(fork_into_namespace, 2);
	assert_int_equal(nth_of(EVENT_FORK, 0)->pid, told[0]);
	assert_int_equal(nth_of(EVENT_PROCESS_EXIT, 0)->pid, told[0]);
	assert_int_equal(nth_of(EVENT_PROCESS_EXIT, 0)->process_exit.wait_status, W_EXITCODE(1, 0));
}

static char directory[] = "/tmp/stackpulse-bpf-XXXXXX";

static void use_files(void)
{
	must(!chdir(directory) && !mkdir("real", 0700) && !symlink("real", "link"));

	int real = open("real", O_RDONLY);

	must(open("missing", O_RDONLY) < 0 && unlink("missing") < 0);
	must(creat("link/a", 0600) >= 0 && open("link/a", O_PATH) >= 0);
	must(openat(real, "a", O_RDONLY) >= 0);
	must(!rename("link/a", "./b") && !renameat(AT_FDCWD, "b", real, "c"));
	must(!link("link/c", "d") && !symlinkat("nowhere", real, "e"));

	int nameless = open(".", O_TMPFILE | O_WRONLY, 0600);
	AUTO_FREE char *by_number = xasprintf("/proc/self/fd/%d", nameless);

	must(!linkat(AT_FDCWD, by_number, real, "f", AT_SYMLINK_FOLLOW));
	must(!linkat(nameless, "", AT_FDCWD, "g", AT_EMPTY_PATH));
	must(!mkdir("empty", 0700) && !unlinkat(AT_FDCWD, "empty", AT_REMOVEDIR));
	must(!chroot("real") && !unlink("/c"));
}

TEST(files_have_absolute_paths)
{
	static const struct {
		enum file_access access;
		const char *path, *old_path;
	} expected[] = {
		{ FILE_WRITE, "/link" },
		{ FILE_WRITE, "/real/a" },
		{ FILE_READ, "/real/a" },
		{ FILE_RENAME, "/b", "/real/a" },
		{ FILE_RENAME, "/real/c", "/b" },
		{ FILE_LINK, "/d", "/real/c" },
		{ FILE_WRITE, "/real/e" },
		{ FILE_LINK, "/real/f" },
		{ FILE_LINK, "/g" },
		{ FILE_DELETE, "/real/c" },
	};

	need_capture();
	assert_non_null(mkdtemp(directory));
	run(use_files, 1);

	AUTO_FREE char *top = realpath(directory, NULL);
	AUTO_CLOSE int fd = open(directory, O_RDONLY);

	assert_false(unlinkat(fd, "d", 0) || unlinkat(fd, "real/e", 0) ||
		     unlinkat(fd, "real/f", 0));
	assert_false(unlinkat(fd, "g", 0) || unlinkat(fd, "link", 0) ||
		     unlinkat(fd, "real", AT_REMOVEDIR) || rmdir(directory));
	assert_int_equal(count_of(EVENT_FILE), ARRAY_SIZE(expected));
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		const struct event *event = nth_of(EVENT_FILE, i);

		assert_int_equal(event->file.access, expected[i].access);
		assert_true(starts_with(event->file.path, top));
		assert_string_equal(event->file.path + strlen(top), expected[i].path);
		if (expected[i].old_path)
			assert_string_equal(event->file.old_path + strlen(top),
					    expected[i].old_path);
		else
			assert_null(event->file.old_path);
	}
}

/* More arguments than the largest ring holds. */
#define FLOODS 30

static void flood(void)
{
	for (int i = 0; i < FLOODS; i++) {
		if (!fork())
			exec_long_command();
		wait(NULL);
	}
}

TEST(a_full_ring_is_counted_and_cuts_no_command)
{
	size_t whole = 0;

	need_capture();
	run_undrained(flood);
	drain();
	vec_for_each(event, &events) {
		if ((*event)->type != EVENT_EXEC || !(*event)->exec.argv_raw)
			continue;
		assert_int_equal((*event)->exec.argv_size, LONG_ARGUMENTS * LONG_ARGUMENT_BYTES);
		whole++;
	}
	assert_in_range(whole, 1, FLOODS - 1);
	assert_true(nth_of(EVENT_LOST_TASKS, 0)->lost >= (int64_t)(FLOODS - whole));
	run(fork_and_die, 2);
}

RUN_TESTS(cmocka_unit_test(forks_and_statuses_of_the_followed_tree_only),
	  cmocka_unit_test(exec_has_every_byte_and_its_paths),
	  cmocka_unit_test(usage_is_the_kernels),
	  cmocka_unit_test(peak_memory_and_cpu_time_are_split_at_an_exec),
	  cmocka_unit_test(a_process_ends_with_its_last_thread),
	  cmocka_unit_test(a_child_in_a_pid_namespace_has_the_recorders_pid),
	  cmocka_unit_test(files_have_absolute_paths),
	  cmocka_unit_test(a_full_ring_is_counted_and_cuts_no_command))
