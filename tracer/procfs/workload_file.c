/* Taking on a process's credentials for a moment, and following a path inside its root. */
#include "tracer/procfs/workload_file.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "base/deadline.h"
#include "tracer/procfs/procfs.h"

#define NOBODY 65534
#define MAX_LINKS 40

static bool stat_in_procfs(pid_t pid, const char *name, struct stat *status)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/%s", pid, name);

	return !stat(path, status);
}

static uint64_t namespace_of(pid_t pid, const char *name)
{
	struct stat status;

	return stat_in_procfs(pid, name, &status) ? status.st_ino : 0;
}

static uint64_t our_mount_namespace, our_user_namespace;

static void read_our_namespaces(void)
{
	our_mount_namespace = namespace_of(getpid(), "ns/mnt");
	our_user_namespace = namespace_of(getpid(), "ns/user");
}

/* Returns what follows the heading in a `status` file, or "". */
static const char *status_line(const struct text *status, const char *heading)
{
	const char *line = strstr(text_string(status), heading);

	return line ? line + strlen(heading) : "";
}

/* The id that counts for files comes after the real, the effective and the saved one. */
static bool read_file_system_id(const char *line, uint32_t *id)
{
	char *end;

	for (int i = 0; i < 4; i++, line = end) {
		*id = strtoul(line, &end, 10);
		if (end == line)
			return false;
	}
	return true;
}

static void read_groups(const char *line, struct process_rights *rights)
{
	for (char *end; rights->group_count < MAX_GROUPS; line = end) {
		gid_t group = strtoul(line, &end, 10);

		if (end == line)
			break;
		rights->groups[rights->group_count++] = group;
	}
}

bool process_has_memory(pid_t pid)
{
	AUTO_FREE char *program = procfs_link(pid, "exe");

	return program;
}

struct process_rights process_rights_read(pid_t pid)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct process_rights rights = { .pid = pid, .known = true };
	AUTO_TEXT struct text status = {};
	/* Reading the link asks nothing of the file system that it leads to. */
	AUTO_FREE char *root = procfs_link(pid, "root");

	pthread_once(&once, read_our_namespaces);
	rights.mount_namespace = namespace_of(pid, "ns/mnt");
	rights.in_our_root = string_equal(root, "/") &&
			     rights.mount_namespace == our_mount_namespace;

	bool our_users = namespace_of(pid, "ns/user") == our_user_namespace;

	/* Read last: a process that still has memory had its namespaces when they were read. */
	if (!procfs_read(&status, pid, "status") || !*status_line(&status, "\nVmSize:") ||
	    !read_file_system_id(status_line(&status, "\nUid:"), &rights.uid) ||
	    !read_file_system_id(status_line(&status, "\nGid:"), &rights.gid))
		return (struct process_rights){ .pid = pid };
	rights.is_set_user_id = strtoul(status_line(&status, "\nUid:"), NULL, 10) != rights.uid;
	read_groups(status_line(&status, "\nGroups:"), &rights);
	if (our_users)
		rights.capabilities = strtoull(status_line(&status, "\nCapEff:"), NULL, 16);
	return rights;
}

/* Those of the calling thread. The C library's setgroups would change every thread's. */
struct credentials {
	uid_t uid;
	gid_t gid;
	VEC(gid_t) groups;
	struct __user_cap_data_struct capabilities[_LINUX_CAPABILITY_U32S_3];
};

static bool capability_call(long number, struct __user_cap_data_struct *sets)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };

	return !syscall(number, &header, sets);
}

static void credentials_save(struct credentials *own)
{
	*own = (struct credentials){ setfsuid(-1), setfsgid(-1) };
	vec_resize(&own->groups, MAX(getgroups(0, NULL), 0));
	getgroups((int)own->groups.count, own->groups.items);
	capability_call(SYS_capget, own->capabilities);
}

static void credentials_restore(struct credentials *own)
{
	int saved = errno;

	capability_call(SYS_capset, own->capabilities);
	setfsuid(own->uid);
	setfsgid(own->gid);
	syscall(SYS_setgroups, own->groups.count, own->groups.items);
	capability_call(SYS_capset, own->capabilities); /* a change of user changes them too */
	vec_deinit(&own->groups);
	errno = saved;
}

static bool is_privileged(const struct credentials *own)
{
	return own->capabilities[0].effective || own->capabilities[1].effective;
}

/* Returns whether the thread now has no right that the process lacks. */
static bool credentials_lower(const struct credentials *own, const struct process_rights *rights)
{
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	uid_t uid = rights->known ? rights->uid : NOBODY;

	syscall(SYS_setgroups, rights->group_count, rights->groups);
	setfsgid(rights->known ? rights->gid : NOBODY);
	setfsuid(uid);
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		sets[i] = own->capabilities[i];
		sets[i].effective &= rights->capabilities >> (32 * i);
	}
	return capability_call(SYS_capset, sets) && (!rights->known || (uid_t)setfsuid(-1) == uid);
}

static int fail(int errnum)
{
	errno = errnum;
	return -1;
}

static int open_root(const struct process_rights *rights)
{
	/* If the namespace is not known, only the credentials limit what is opened in ours. */
	if (rights->in_our_root || !rights->mount_namespace)
		return open("/", O_PATH | O_CLOEXEC);

	AUTO_FREE char *path = xasprintf("/proc/%d/root", rights->pid);
	AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);

	if (fd < 0 || namespace_of(rights->pid, "ns/mnt") != rights->mount_namespace)
		return fail(ESRCH);
	return TAKE_FD(fd);
}

/* There, "self" would be the recorder. */
static bool is_in_procfs(int fd)
{
	struct statfs file_system;

	return fstatfs(fd, &file_system) || file_system.f_type == PROC_SUPER_MAGIC;
}

static bool is_same_file(int fd, int other_fd)
{
	struct stat a, b;

	return !fstat(fd, &a) && !fstat(other_fd, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

static void replace_fd(int *fd, int new_fd)
{
	close_cleanup(fd);
	*fd = new_fd;
}

/* Returns the link's target with the rest of the path after it, to be freed; or NULL. */
static char *follow_link(int link_fd, const char *rest)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(link_fd, "", target, sizeof(target));

	if (length <= 0 || is_in_procfs(link_fd))
		return NULL;
	return xasprintf("%.*s/%s", (int)length, target, rest ?: "");
}

/*
 * Returns an O_PATH descriptor. It goes one name at a time, since the kernel would take an absolute
 * link, or "..", out of the process's root and into ours. openat2 is too new to rely on.
 */
static int walk(int root_fd, const char *path, bool follow_last)
{
	AUTO_FREE char *names = xstrdup(path);
	AUTO_CLOSE int fd = fcntl(root_fd, F_DUPFD_CLOEXEC, 0);
	char *rest = names;
	int links = 0;

	for (const char *name; (name = strsep(&rest, "/"));) {
		if (!*name || (!strcmp(name, "..") && is_same_file(fd, root_fd)))
			continue;

		AUTO_CLOSE int next_fd = openat(fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		struct stat status;

		if (next_fd < 0 || fstat(next_fd, &status))
			return -1;
		if (!S_ISLNK(status.st_mode) || (!rest && !follow_last)) {
			replace_fd(&fd, TAKE_FD(next_fd));
			continue;
		}
		if (++links > MAX_LINKS || !(rest = follow_link(next_fd, rest)))
			return fail(ELOOP);
		free(TAKE(names, rest));
		if (*rest == '/')
			replace_fd(&fd, fcntl(root_fd, F_DUPFD_CLOEXEC, 0));
	}
	return TAKE_FD(fd);
}

static int open_below(int start_fd, const char *path, int flags, struct stat *status)
{
	AUTO_CLOSE int fd = walk(start_fd, path, *path == '/' && !(flags & O_NOFOLLOW));

	if (fd < 0 || fstat(fd, status))
		return -1;
	if (flags & O_DIRECTORY)
		return S_ISDIR(status->st_mode) ? TAKE_FD(fd) : fail(ENOTDIR);
	if (!S_ISREG(status->st_mode) || is_in_procfs(fd))
		return fail(EINVAL);

	/* This opens the very file that was checked, whatever has its name by now. */
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);

	return open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

int workload_file_open(const struct process_rights *rights, int directory_fd, const char *path,
		       int flags, struct stat *status)
{
	if (*path != '/' && strchr(path, '/'))
		return fail(EINVAL);

	AUTO_CLOSE int root_fd = *path == '/' ? open_root(rights) : -1;
	int start_fd = *path == '/' ? root_fd : directory_fd, fd;
	struct credentials own;

	if (*path == '/' && root_fd < 0)
		return -1;
	credentials_save(&own);
	if (!is_privileged(&own)) {
		vec_deinit(&own.groups);
		if (rights->known && rights->uid && rights->uid != own.uid)
			return fail(EACCES);
		return open_below(start_fd, path, flags, status);
	}
	fd = credentials_lower(&own, rights) ? open_below(start_fd, path, flags, status) :
					       fail(EACCES);
	credentials_restore(&own);
	return fd;
}

struct reading {
	struct process_rights rights;
	char *path;
	size_t limit;
	struct text contents;
	bool whole;
};

static void read_file(void *context)
{
	struct reading *reading = context;
	struct stat status;
	AUTO_CLOSE int fd = workload_file_open(&reading->rights, -1, reading->path, 0, &status);

	reading->whole = fd >= 0 && text_read_fd(&reading->contents, fd, reading->limit);
}

static void reading_destroy(void *context)
{
	struct reading *reading = context;

	vec_deinit(&reading->contents);
	free(reading->path);
	free(reading);
}

bool workload_file_read(const struct process_rights *rights, const char *path, size_t limit,
			struct text *out)
{
	struct reading *reading = NEW(struct reading);

	*reading = (struct reading){ *rights, xstrdup(path), limit };
	if (!call_with_deadline(
		    &(struct deadline_call){ read_file, reading_destroy, reading, rights->pid }))
		return false;

	bool whole = reading->whole;

	reading->contents = TAKE(*out, reading->contents);
	reading_destroy(reading);
	return whole;
}
