/* Keeping the list of mounts, which is read again whenever the kernel says that it has changed. */
#include "tracer/procfs/mounts.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/vfs.h>

#include "base/dict.h"
#include "tracer/procfs/procfs.h"
#include "tracer/procfs/workload_file.h"

/* Older headers lack it. */
#ifndef FUSE_SUPER_MAGIC
#define FUSE_SUPER_MAGIC 0x65735546
#endif

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int list_fd = -1;
static struct dict kinds; /* mount point -> enum mount_kind */

/* mountinfo writes a space, a tab, a newline or a backslash as a backslash and 3 octal digits. */
static char *unescape(char *field)
{
	char *out = field;

	for (const char *in = field; *in; out++) {
		bool escaped = *in == '\\' && strspn(in + 1, "01234567") >= 3;

		*out = (char)(escaped ? (in[1] & 7) << 6 | (in[2] & 7) << 3 | (in[3] & 7) : *in);
		in += escaped ? 4 : 1;
	}
	*out = '\0';
	return field;
}

/* Lines are "ID PARENT DEVICE ROOT POINT FLAGS... - TYPE SOURCE OPTIONS". */
bool mount_parse(char *line, struct mount *mount)
{
	char *tail = strstr(line, " - "), *fields[5];

	if (!tail)
		return false;
	*tail = '\0';
	tail += strlen(" - ");
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strsep(&line, " ");
	mount->type = strsep(&tail, " ");
	strsep(&tail, " ");
	mount->options = tail;
	if (!fields[4] || !tail)
		return false;
	mount->root = unescape(fields[3]);
	mount->point = unescape(fields[4]);
	return true;
}

/* The mount with the longest point that the path starts with. */
static struct dict_entry *find_mount(const char *path)
{
	for (const char *end = path + strlen(path); end && end > path;
	     end = memrchr(path, '/', end - path)) {
		struct dict_entry *entry = dict_find(&kinds, path, end - path);

		if (entry)
			return entry;
	}
	return dict_at_string(&kinds, "/");
}

static void read_list(void)
{
	AUTO_FREE char *directory = procfs_link(getpid(), "cwd");
	AUTO_TEXT struct text list = {};
	/* In most containers not even sudo gives the right to unmount. */
	enum mount_kind usual = prctl(PR_CAPBSET_READ, CAP_SYS_ADMIN) ? MOUNT_REMOVABLE :
									MOUNT_LASTING;
	struct mount mount;

	dict_deinit(&kinds);
	lseek(list_fd, 0, SEEK_SET);
	text_read_fd(&list, list_fd, SIZE_MAX);
	for (char *rest = list.items, *line; (line = strsep(&rest, "\n"));)
		if (mount_parse(line, &mount))
			dict_at_string(&kinds, mount.point)->value.number =
				starts_with(mount.type, "fuse") ? MOUNT_FUSE : usual;
	find_mount("/")->value.number = MOUNT_LASTING;
	find_mount("/usr")->value.number = MOUNT_LASTING;
	find_mount(directory ?: "/")->value.number = MOUNT_LASTING;
}

enum mount_kind mount_kind_of(const char *path)
{
	pthread_mutex_lock(&lock);
	if (!kinds.entries.count) {
		list_fd = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
		read_list();
	} else if (poll(&(struct pollfd){ list_fd, POLLPRI }, 1, 0) > 0) {
		read_list();
	}

	enum mount_kind kind = find_mount(path)->value.number;

	pthread_mutex_unlock(&lock);
	return kind;
}

enum mount_kind mount_kind_of_open_file(int fd, const struct process_rights *rights)
{
	AUTO_FREE char *name = xasprintf("fd/%d", fd);
	AUTO_FREE char *path = rights->in_our_root ? procfs_link(getpid(), name) : NULL;
	struct statfs file_system;

	if (path)
		return mount_kind_of(path);
	return fstatfs(fd, &file_system) || file_system.f_type == FUSE_SUPER_MAGIC ?
		       MOUNT_FUSE :
		       MOUNT_REMOVABLE;
}
