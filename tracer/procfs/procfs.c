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

int64_t procfs_birth_ns(int64_t start_ticks)
{
	int64_t suspended_ns = clock_read_ns(CLOCK_BOOTTIME) - clock_now_ns();

	return start_ticks * (NS_PER_S / sysconf(_SC_CLK_TCK)) - suspended_ns;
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

const char *procfs_value(const char *contents, const char *key, char separator)
{
	size_t length = strlen(key);

	for (const char *at = contents; (at = strstr(at, key)); at += length)
		if ((at == contents || at[-1] == '\n') && at[length] == separator)
			return at + length + 1;
	return NULL;
}

int64_t procfs_field(const char *contents, const char *key)
{
	const char *value = procfs_value(contents, key, ':');

	return value ? strtoll(value, NULL, 10) : UNKNOWN;
}

static int64_t size_field(const char *status, const char *key)
{
	int64_t kib = procfs_field(status, key);

	return known(kib) ? kib * KIB : UNKNOWN;
}

static uint64_t signals_field(const char *status, const char *key)
{
	return strtoull(procfs_value(status, key, ':') ?: "", NULL, 16);
}

/* NSpid has the task's number in each pid namespace, from ours inwards. */
static pid_t innermost(const char *status, const char *key, pid_t id)
{
	for (char *at = (char *)procfs_value(status, key, ':'); at && *at == '\t';)
		id = (pid_t)strtol(at + 1, &at, 10);
	return id;
}

/* The kernel escapes only newlines and backslashes in it. */
static void copy_name(const char *status, char *name, size_t size)
{
	const char *at = procfs_value(status, "Name", ':') ?: "";

	for (at += *at == '\t'; *at && *at != '\n' && --size; at++)
		if (*at == '\\' && (at[1] == 'n' || at[1] == '\\'))
			*name++ = *++at == 'n' ? '\n' : '\\';
		else
			*name++ = *at;
	*name = '\0';
}

bool procfs_status(pid_t tid, struct proc_status *status)
{
	AUTO_TEXT struct text file = {};

	if (!procfs_read(&file, tid, "status"))
		return false;

	const char *text = text_string(&file), *state = procfs_value(text, "State", ':') ?: "";

	*status = (struct proc_status){
		.state = state[strspn(state, "\t ")],
		.pid = (pid_t)known_or(procfs_field(text, "Tgid"), tid),
		.parent_pid = (pid_t)known_or(procfs_field(text, "PPid"), 0),
		.tracer_tid = (pid_t)known_or(procfs_field(text, "TracerPid"), 0),
		.inner_pid = innermost(text, "NStgid", 0),
		.inner_tid = innermost(text, "NSpid", tid),
		.uid = (uid_t)known_or(procfs_field(text, "Uid"), -1),
		.rss_bytes = size_field(text, "VmRSS"),
		.peak_rss_bytes = size_field(text, "VmHWM"),
		.data_bytes = size_field(text, "VmData"),
		.stack_bytes = size_field(text, "VmStk"),
		.library_bytes = size_field(text, "VmLib"),
		.voluntary_switches = procfs_field(text, "voluntary_ctxt_switches"),
		.seccomp_mode = procfs_field(text, "Seccomp"),
		.seccomp_filters = procfs_field(text, "Seccomp_filters"),
		.no_new_privileges = procfs_field(text, "NoNewPrivs") == 1,
		.has_shadow_stack = starts_with(
			procfs_value(text, "x86_Thread_features", ':') ?: "", "\tshstk"),
		.shows_signals = procfs_value(text, "SigCgt", ':'),
		.signals_pending = signals_field(text, "SigPnd") | signals_field(text, "ShdPnd"),
		.signals_blocked = signals_field(text, "SigBlk"),
		.signals_ignored = signals_field(text, "SigIgn"),
		.signals_caught = signals_field(text, "SigCgt"),
	};
	copy_name(text, status->name, sizeof(status->name));
	return true;
}

static bool parse_schedule(const char *line, struct proc_schedule *schedule)
{
	char *rest;

	schedule->cpu_ns = strtoll(line, &rest, 10);
	schedule->queued_ns = strtoll(rest, &rest, 10);
	schedule->runs = strtoll(rest, &rest, 10);
	return rest != line;
}

bool procfs_schedule(pid_t tid, struct proc_schedule *schedule)
{
	AUTO_TEXT struct text file = {};

	return procfs_read(&file, tid, "schedstat") && parse_schedule(file.items, schedule);
}

bool procfs_schedule_again(int fd, struct proc_schedule *schedule)
{
	char line[96] = "";

	return pread(fd, line, sizeof(line) - 1, 0) > 0 && parse_schedule(line, schedule);
}

bool procfs_call(pid_t tid, struct proc_call *call)
{
	AUTO_TEXT struct text file = {};
	uint64_t words[1 + ARRAY_SIZE(call->arguments) + 2];
	size_t count = 0;

	if (!procfs_read(&file, tid, "syscall"))
		return false;
	for (char *at = file.items, *end; count < ARRAY_SIZE(words); at = end, count++) {
		words[count] = strtoull(at, &end, 0);
		if (end == at)
			break;
	}
	if (count < 3)
		return false;
	*call = (struct proc_call){ -1, .sp = words[count - 2], .pc = words[count - 1] };
	if (count == ARRAY_SIZE(words)) {
		call->number = (int64_t)words[0];
		memcpy(call->arguments, words + 1, sizeof(call->arguments));
	}
	return true;
}

static void parse_io(const char *contents, int64_t *read_bytes, int64_t *write_bytes)
{
	*read_bytes = procfs_field(contents, "rchar");
	*write_bytes = procfs_field(contents, "wchar");
}

bool procfs_io(pid_t pid, int64_t *read_bytes, int64_t *write_bytes)
{
	AUTO_TEXT struct text file = {};

	if (!procfs_read(&file, pid, "io"))
		return false;
	parse_io(file.items, read_bytes, write_bytes);
	return true;
}

int64_t procfs_rss_bytes(pid_t pid)
{
	AUTO_TEXT struct text statm = {};
	const char *resident = procfs_read(&statm, pid, "statm") ? strchr(statm.items, ' ') : NULL;

	return resident ? strtoll(resident, NULL, 10) * getpagesize() : UNKNOWN;
}

int64_t procfs_setting(const char *name)
{
	AUTO_FREE char *path = xasprintf("/proc/sys/%s", name);
	AUTO_TEXT struct text value = {};

	return text_read_file(&value, path, 32) ? strtoll(value.items, NULL, 10) : UNKNOWN;
}

int64_t procfs_clock_offset_ns(void)
{
	AUTO_TEXT struct text offsets = {};
	int64_t seconds, nanoseconds;

	procfs_read(&offsets, getpid(), "timens_offsets");

	const char *line = procfs_value(text_string(&offsets), "monotonic", ' ');

	if (!line || sscanf(line, "%" SCNd64 " %" SCNd64, &seconds, &nanoseconds) != 2)
		return 0;
	return seconds * NS_PER_S + nanoseconds;
}

struct event_thread_exit procfs_thread_usage(pid_t pid, pid_t tid, struct proc_status *status)
{
	struct event_thread_exit usage = THREAD_EXIT_UNKNOWN;
	struct proc_schedule schedule;
	AUTO_TEXT struct text io = {};

	if (procfs_status(tid, status))
		usage.max_rss_bytes = status->peak_rss_bytes;
	if (procfs_schedule(tid, &schedule)) {
		usage.cpu_ns = schedule.cpu_ns;
		usage.queued_ns = schedule.queued_ns;
	}
	if (procfs_read_thread(&io, pid, tid, "io"))
		parse_io(io.items, &usage.read_bytes, &usage.write_bytes);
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

bool procfs_parse_mapping(char *line, struct proc_mapping *mapping)
{
	unsigned int major, minor;
	char permissions[5];
	int path_at = 0;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &mapping->start, &mapping->end, permissions, &mapping->file_offset, &major,
		   &minor, &mapping->inode, &path_at) != 7)
		return false;
	strip_deleted_mark(line + path_at);
	mapping->path = line + path_at;
	mapping->device = makedev(major, minor);
	mapping->executable = strchr(permissions, 'x');
	return true;
}

bool procfs_each_mapping(pid_t pid, mapping_visitor *visit, void *context)
{
	AUTO_TEXT struct text maps = {};
	struct proc_mapping found;

	if (!procfs_read(&maps, pid, "maps"))
		return false;
	for (char *rest = maps.items, *line; (line = strsep(&rest, "\n"));)
		if (procfs_parse_mapping(line, &found) && found.executable)
			visit(context, &(struct mapped_file){ .path = found.path,
							      .start = found.start,
							      .size = found.end - found.start,
							      .file_offset = found.file_offset,
							      .device = found.device,
							      .inode = found.inode });
	return true;
}

static void list_numbered(const char *path, int_vec *numbers)
{
	AUTO_PTR(closedir) DIR *directory = opendir(path);

	numbers->count = 0;
	for (const struct dirent *entry; directory && (entry = readdir(directory));)
		if (*entry->d_name >= '0' && *entry->d_name <= '9')
			vec_push(numbers, (int)strtol(entry->d_name, NULL, 10));
}

void procfs_descriptors(pid_t pid, int_vec *fds)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/fd", pid);

	list_numbered(path, fds);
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
