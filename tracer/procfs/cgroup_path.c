/* Matching a line of /proc/PID/cgroup with the mounts of its hierarchy. */
#include "tracer/procfs/cgroup_path.h"

#include <glob.h>

#include "base/text.h"
#include "tracer/procfs/mounts.h"

static bool list_has(const char *list, const char *name)
{
	AUTO_FREE char *padded_list = xasprintf(",%s,", list);
	AUTO_FREE char *padded_name = xasprintf(",%s,", name);

	return strstr(padded_list, padded_name);
}

/* Lines are "ID:CONTROLLERS:PATH". A controller that no v1 hierarchy has belongs to v2. */
static char *find_membership(const char *controller, const char *memberships, bool *v2)
{
	AUTO_FREE char *copy = xstrdup(memberships);
	const char *unified = NULL;

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");

		const char *controllers = strsep(&line, ":");

		if (line && list_has(controllers, controller))
			return xstrdup(line);
		if (line && !*controllers)
			unified = line;
	}
	*v2 = true;
	return xstrdup(unified);
}

static bool holds_process(const char *directory, pid_t pid)
{
	AUTO_FREE char *path = xasprintf("%s/cgroup.procs", directory);
	AUTO_TEXT struct text pids = {};

	if (!text_read_file(&pids, path, SIZE_MAX))
		return false;
	for (char *rest = pids.items, *line; (line = strsep(&rest, "\n"));)
		if (strtol(line, NULL, 10) == pid)
			return true;
	return false;
}

/* What follows `ancestor` in `path`: "" or "/NAME...". NULL if it is not an ancestor. */
static const char *below(const char *ancestor, const char *path)
{
	size_t length = strcmp(ancestor, "/") ? strlen(ancestor) : 0;

	if (strncmp(path, ancestor, length) || (path[length] && path[length] != '/'))
		return NULL;
	return strcmp(path + length, "/") ? path + length : "";
}

/* Moves past the "/.." parts that open a path, and returns how many there were. */
static int skip_parents(const char **path)
{
	int count = 0;

	for (const char *rest; (rest = below("/..", *path)); count++)
		*path = rest;
	return count;
}

/*
 * Inside a cgroup namespace, a mount that was made outside has a root such as "/../..". That tells
 * how deep the namespace's root lies but not its name, so each cgroup at that depth is tried.
 * Looking for the process also rules out a mount that a later one hides.
 */
static char *find_in_mount(const struct mount *mount, const char *path, pid_t pid)
{
	const char *root = mount->root;
	int unnamed_levels = skip_parents(&root) - skip_parents(&path);
	const char *rest = below(root, path);
	AUTO_TEXT struct text pattern = {};
	AUTO(globfree) glob_t tops = {};

	if (!rest || unnamed_levels < 0)
		return NULL;
	text_add(&pattern, mount->point);
	while (unnamed_levels--)
		text_add(&pattern, "/*");
	glob(pattern.items, GLOB_NOESCAPE | GLOB_NOSORT | GLOB_NOCHECK, NULL, &tops);
	for (size_t i = 0; i < tops.gl_pathc; i++) {
		AUTO_FREE char *directory = xasprintf("%s%s", tops.gl_pathv[i], rest);

		if (holds_process(directory, pid))
			return TAKE_PTR(directory);
	}
	return NULL;
}

struct cgroup_path cgroup_path_find(const char *controller, pid_t pid, const char *memberships,
				    const char *mounts)
{
	struct cgroup_path found = {};
	AUTO_FREE char *path = find_membership(controller, memberships, &found.v2);
	AUTO_FREE char *copy = xstrdup(mounts);
	struct mount mount;

	for (char *rest = copy, *line; path && (line = strsep(&rest, "\n"));) {
		if (!mount_parse(line, &mount) ||
		    strcmp(mount.type, found.v2 ? "cgroup2" : "cgroup") != 0 ||
		    !(found.v2 || list_has(mount.options, controller)))
			continue;

		AUTO_FREE char *directory = find_in_mount(&mount, path, pid);
		size_t mount_length = strlen(mount.point);

		/* Of several mounts, the best is the one that shows the most ancestors. */
		if (directory &&
		    (!found.directory || strlen(directory + mount_length) >
						 strlen(found.directory + found.mount_length))) {
			free(found.directory);
			found.directory = TAKE_PTR(directory);
			found.mount_length = mount_length;
		}
	}
	return found;
}
