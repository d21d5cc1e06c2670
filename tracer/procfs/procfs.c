/* Reading procfs and the CPU clocks of other processes. */
#include "tracer/procfs/procfs.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/sysmacros.h>

#include "base/clock.h"

#define MAX_FILE_BYTES (64 * MIB)

bool procfs_read(struct text *out, pid_t pid, const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return text_read_file(out, path, MAX_FILE_BYTES);
}

bool procfs_read_thread(struct text *out, pid_t pid, pid_t tid, const char *name)
{
	char path[96];

	snprintf(path, sizeof(path), "task/%d/%s", tid, name);
	return procfs_read(out, pid, path);
}

bool procfs_stat(pid_t pid, pid_t tid, struct proc_stat *stat)
{
	AUTO_TEXT struct text line = {};

	return procfs_read_thread(&line, pid, tid, "stat") && proc_stat_parse(line.items, stat);
}

void strip_deleted_mark(char *path)
{
	static const char mark[] = " (deleted)";

	if (ends_with(path, mark))
		path[strlen(path) - strlen(mark)] = '\0';
}

char *procfs_link(pid_t pid, const char *name)
{
	char path[128], target[PATH_MAX + 1];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);

	ssize_t length = readlink(path, target, sizeof(target) - 1);

	if (length < 0)
		return NULL;
	target[length] = '\0';
	strip_deleted_mark(target);
	return xstrdup(target);
}

int64_t procfs_field(const char *contents, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = contents; (at = strstr(at, key)); at += length)
		if ((at == contents || at[-1] == '\n') && at[length] == ':')
			return strtoll(at + length + 1, NULL, 10);
	return UNKNOWN;
}

struct event_thread_exit procfs_thread_usage(pid_t pid, pid_t tid)
{
	struct event_thread_exit usage = THREAD_EXIT_UNKNOWN;
	AUTO_TEXT struct text file = {};

	if (procfs_read_thread(&file, pid, tid, "status")) {
		int64_t peak_kib = procfs_field(file.items, "VmHWM");

		if (known(peak_kib))
			usage.max_rss_bytes = peak_kib * KIB;
	}
	if (procfs_read_thread(&file, pid, tid, "schedstat")) {
		char *rest;

		usage.cpu_ns = strtoll(file.items, &rest, 10);
		usage.queued_ns = strtoll(rest, NULL, 10);
	}
	if (procfs_read_thread(&file, pid, tid, "io")) {
		usage.read_bytes = procfs_field(file.items, "rchar");
		usage.write_bytes = procfs_field(file.items, "wchar");
	}
	return usage;
}

/* The kernel has three CPU clocks for each process; clock_getcpuclockid names only the last. */
enum cpu_clock { CPU_CLOCK_ALL_TICKS, CPU_CLOCK_USER_TICKS, CPU_CLOCK_EXACT };

static int64_t read_cpu_clock(pid_t pid, enum cpu_clock clock)
{
	return clock_read_ns((clockid_t)(~(unsigned)pid << 3 | clock));
}

int64_t process_cpu_ns(pid_t pid)
{
	return read_cpu_clock(pid, CPU_CLOCK_EXACT);
}

struct event_process_exit process_usage(pid_t pid)
{
	struct event_process_exit usage = PROCESS_EXIT_UNKNOWN;
	int64_t user = read_cpu_clock(pid, CPU_CLOCK_USER_TICKS);
	int64_t all = read_cpu_clock(pid, CPU_CLOCK_ALL_TICKS);

	usage.cpu_ns = process_cpu_ns(pid);
	if (known(user) && known(all)) {
		usage.user_ticks = user;
		usage.sys_ticks = all - user;
	}
	return usage;
}

struct event *procfs_read_exec(pid_t pid, bool with_exe)
{
	AUTO_TEXT struct text argv = {};

	if (!procfs_read(&argv, pid, "cmdline") || !argv.count)
		return NULL;

	AUTO_FREE char *cwd = procfs_link(pid, "cwd");
	AUTO_FREE char *exe = with_exe ? procfs_link(pid, "exe") : NULL;

	return event_copy(&(struct event){
		EVENT_EXEC, pid, pid,
		.exec = { argv.items, MIN(argv.count, MAX_ARGV_BYTES), NULL, exe, cwd, UNKNOWN } });
}

bool procfs_each_mapping(pid_t pid, mapping_visitor *visit, void *context)
{
	AUTO_TEXT struct text maps = {};

	if (!procfs_read(&maps, pid, "maps"))
		return false;
	for (char *rest = maps.items, *line; (line = strsep(&rest, "\n"));) {
		struct mapped_file mapping = {};
		unsigned int major, minor;
		char permissions[5];
		uint64_t end;
		int path_at = 0;

		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
			   &mapping.start, &end, permissions, &mapping.file_offset, &major, &minor,
			   &mapping.inode, &path_at) != 7 ||
		    !strchr(permissions, 'x'))
			continue;
		strip_deleted_mark(line + path_at);
		mapping.path = line + path_at;
		mapping.size = end - mapping.start;
		mapping.device = makedev(major, minor);
		visit(context, &mapping);
	}
	return true;
}

static void list_numbered(const char *path, pid_vec *numbers)
{
	AUTO_PTR(closedir) DIR *directory = opendir(path);

	numbers->count = 0;
	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		pid_t number = (pid_t)strtol(entry->d_name, NULL, 10);

		if (number > 0)
			vec_push(numbers, number);
	}
}

void procfs_processes(pid_vec *pids)
{
	list_numbered("/proc", pids);
}

void procfs_threads(pid_t pid, pid_vec *tids)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);

	list_numbered(path, tids);
}

void procfs_scan_children(pid_t pid, pid_vec *children)
{
	AUTO_VEC pid_vec all = {};
	struct proc_stat stat;

	children->count = 0;
	procfs_processes(&all);
	vec_for_each(other, &all)
		if (procfs_stat(*other, *other, &stat) && stat.parent_pid == pid)
			vec_push(children, *other);
}

void procfs_children(pid_t pid, pid_vec *children)
{
	AUTO_VEC pid_vec tids = {};
	AUTO_TEXT struct text list = {};

	if (access("/proc/thread-self/children", F_OK)) {
		procfs_scan_children(pid, children);
		return;
	}
	children->count = 0;
	procfs_threads(pid, &tids);
	vec_for_each(tid, &tids) {
		if (!procfs_read_thread(&list, pid, *tid, "children"))
			continue;
		for (char *at = list.items; *(at += strspn(at, " \n"));)
			vec_push(children, (pid_t)strtol(at, &at, 10));
	}
}
