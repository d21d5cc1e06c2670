/* Files are opened with the rights, and in the root, of the process that named them. */
#include "tests/unit/test.h"

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include "base/deadline.h"
#include "tracer/procfs/workload_file.h"

#define USER 12345
#define GROUP 23456

static char directory[] = "/tmp/stackpulse-test-XXXXXX";
static const char *const names[] = {
	"public", "secret", "shared", "link", "loop", "fifo", "inner"
};

static bool write_file(const char *name, mode_t mode, const char *contents)
{
	AUTO_CLOSE int fd = open(name, O_WRONLY | O_CREAT, mode);

	return dprintf(fd, "%s", contents) > 0 && !fchmod(fd, mode);
}

static int make_files(__attribute__((unused)) void **state)
{
	strcpy(directory + strlen(directory) - 6, "XXXXXX");
	return !mkdtemp(directory) || chmod(directory, 0755) || chdir(directory) ||
	       !write_file("public", 0644, "public") || !write_file("secret", 0600, "secret") ||
	       !write_file("shared", 0640, "shared") || symlink("secret", "link") ||
	       symlink("loop", "loop") || mkfifo("fifo", 0644) || symlink("/../public", "inner");
}

static int remove_files(__attribute__((unused)) void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		unlink(names[i]);
	return chdir("/") || rmdir(directory);
}

/* Starts a process that stays until it is ended, or skips the test if `prepare` fails in it. */
static pid_t start_process(bool (*prepare)(void), const char *need)
{
	pid_t pid = fork();
	int status;

	if (!pid)
		_exit(!prepare() || raise(SIGSTOP));
	assert_int_equal(waitpid(pid, &status, WUNTRACED), pid);
	if (!WIFSTOPPED(status)) {
		print_message("needs %s\n", need);
		skip();
	}
	return pid;
}

static void end_process(pid_t pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

static void assert_reads(const struct process_rights *rights, const char *name, const char *want)
{
	AUTO_FREE char *path = *name == '/' ? xstrdup(name) : xasprintf("%s/%s", directory, name);
	AUTO_TEXT struct text text = {};

	assert_string_equal(workload_file_read(rights, path, 100, &text) ? text_string(&text) : "-",
			    want);
}

TEST(only_regular_files_outside_procfs_are_opened)
{
	struct process_rights rights = process_rights_read(getpid());
	AUTO_FREE char *status = xasprintf("/proc/%d/status", getpid());

	assert_reads(&rights, "link", "secret");
	assert_reads(&rights, "loop", "-");
	assert_reads(&rights, "fifo", "-");
	assert_reads(&rights, "/dev/zero", "-");
	assert_reads(&rights, "/proc/self/cwd/public", "-");
	assert_reads(&rights, status, "-");
}

static bool become_user(void)
{
	return !chown("shared", 0, GROUP) && !setgroups(1, &(gid_t){ GROUP }) && !setgid(USER) &&
	       !setuid(USER);
}

TEST(root_reads_only_what_the_process_could)
{
	pid_t pid = start_process(become_user, "root");
	struct process_rights rights = process_rights_read(pid);
	struct stat status;

	end_process(pid);
	assert_reads(&rights, "public", "public");
	assert_reads(&rights, "shared", "shared");
	assert_reads(&rights, "secret", "-");
	assert_reads(&rights, "link", "-");

	/* The calling thread gets its own rights back. */
	assert_int_equal(workload_file_open(&rights, -1, "/no such file", 0, &status), -1);
	assert_false(chmod("secret", 0) || close(open("secret", O_RDONLY)));

	rights = process_rights_read(pid);
	assert_false(rights.known);
	assert_reads(&rights, "public", "public");
	assert_reads(&rights, "shared", "-");
}

static bool mount_over_directory(void)
{
	return !unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) &&
	       !mount("none", directory, "tmpfs", 0, NULL) && !chdir(directory) &&
	       write_file("public", 0644, "mounted");
}

TEST(another_mount_namespace_is_never_taken_for_ours)
{
	pid_t pid = start_process(mount_over_directory, "a mount namespace");
	struct process_rights rights = process_rights_read(pid);

	assert_reads(&rights, "public", "mounted");
	end_process(pid);
	assert_reads(&rights, "public", "-");
}

static bool change_root(void)
{
	return !chroot(directory);
}

TEST(a_link_does_not_lead_out_of_the_root)
{
	pid_t pid = start_process(change_root, "chroot");
	struct process_rights rights = process_rights_read(pid);

	assert_reads(&rights, "/inner", "public");
	assert_reads(&rights, "/../../etc/passwd", "-");
	end_process(pid);
}

static sem_t answer, discarded;

static void wait_for_answer(__attribute__((unused)) void *context)
{
	sem_wait(&answer);
}

static void note_discard(__attribute__((unused)) void *context)
{
	sem_post(&discarded);
}

TEST(a_call_that_hangs_is_given_up_and_not_made_again)
{
	struct deadline_call call = { wait_for_answer, note_discard, NULL, 1 };

	sem_init(&answer, 0, 0);
	sem_init(&discarded, 0, 0);
	assert_false(call_with_deadline(&call));
	assert_true(sem_trywait(&discarded));
	assert_false(call_with_deadline(&call));
	assert_false(sem_trywait(&discarded));
	sem_post(&answer);
	sem_wait(&discarded);
	sem_post(&answer);
	assert_true(call_with_deadline(&call));
}

#define WITH_FILES(test) cmocka_unit_test_setup_teardown(test, make_files, remove_files)

RUN_TESTS(WITH_FILES(only_regular_files_outside_procfs_are_opened),
	  WITH_FILES(root_reads_only_what_the_process_could),
	  WITH_FILES(another_mount_namespace_is_never_taken_for_ours),
	  WITH_FILES(a_link_does_not_lead_out_of_the_root),
	  cmocka_unit_test(a_call_that_hangs_is_given_up_and_not_made_again))
