/* Following a path one name at a time, and judging each step. */
#include "tracer/record/place.h"

#include <fcntl.h>
#include <limits.h>
#include <time.h>

#include "base/path.h"
#include "base/text.h"

#define MAX_LINKS 40 /* as in the kernel */

struct walk {
	int folder_fd;
	char *rest; /* of the path */
	int links;
	const struct place *earlier; /* NULL the first time */
};

static void walk_deinit(struct walk *walk)
{
	close_cleanup(&walk->folder_fd);
	free(walk->rest);
}

static char *read_link(int folder_fd, const char *name)
{
	char target[PATH_MAX];
	ssize_t size = readlinkat(folder_fd, name, target, sizeof(target));

	return xasprintf("%.*s", (int)MAX(size, 0), target);
}

static char *path_in_folder(int folder_fd, const char *name)
{
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", folder_fd);
	AUTO_FREE char *folder = read_link(AT_FDCWD, link);

	return xasprintf("%s/%s", strcmp(folder, "/") ? folder : "", name);
}

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool was_made_since(int fd, int64_t time_s)
{
#ifdef STATX_BTIME
	struct statx status;

	return !statx(fd, "", AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW, STATX_BTIME, &status) &&
	       status.stx_mask & STATX_BTIME && status.stx_btime.tv_sec >= time_s;
#else
	(void)fd, (void)time_s;
	return false;
#endif
}

/* Whether a user other than root could have renamed something of root's in this folder. */
static bool is_open_to_others(const struct stat *folder)
{
	return folder->st_uid ||
	       (folder->st_mode & (S_IWGRP | S_IWOTH) && !(folder->st_mode & S_ISVTX));
}

/* `entry_fd` is a link or a folder, in the folder that the walk has reached. */
static bool may_enter(const struct walk *walk, int entry_fd, const struct stat *entry)
{
	struct stat folder;
	bool is_foreign = entry->st_uid && entry->st_uid != geteuid();

	if (fstat(walk->folder_fd, &folder))
		return false;
	/* Others keep to the rule that the kernel has for a folder such as /tmp. */
	if (geteuid())
		return !(S_ISLNK(entry->st_mode) && is_foreign && folder.st_mode & S_ISVTX);
	if (!walk->earlier)
		return !(S_ISLNK(entry->st_mode) && is_foreign);
	vec_for_each(ancestor, &walk->earlier->ancestors)
		if (same_file(ancestor, entry) && ancestor->st_uid == entry->st_uid &&
		    S_ISDIR(entry->st_mode))
			return true;
	return !is_foreign &&
	       (!is_open_to_others(&folder) || was_made_since(entry_fd, walk->earlier->found_at_s));
}

/* Goes on with `path`, which it takes over, from the root or else from the folder `from_fd`. */
static struct error *continue_with(struct walk *walk, int from_fd, char *path)
{
	int fd = openat(from_fd, *path == '/' ? "/" : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);

	close_cleanup(&walk->folder_fd);
	walk->folder_fd = fd;
	free(TAKE(walk->rest, path));
	return fd < 0 ? error_new("%s", strerror(errno)) : NULL;
}

static int open_entry(const struct walk *walk, const char *name, bool is_last)
{
	int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC, fd = -1;

	if (!is_last && walk->earlier)
		mkdirat(walk->folder_fd, name, 0777);
	/* O_DIRECTORY makes an automounter do its work. */
	if (!is_last)
		fd = openat(walk->folder_fd, name, flags | O_DIRECTORY);
	return fd >= 0 ? fd : openat(walk->folder_fd, name, flags);
}

/* Takes the next name of the path. Sets *arrived if that is the last, and no link. */
static struct error *take_step(struct walk *walk, bool *arrived)
{
	const char *start = walk->rest + strspn(walk->rest, "/"), *end = strchrnul(start, '/');
	AUTO_FREE char *name = xasprintf("%.*s", (int)(end - start), start);
	AUTO_CLOSE int fd = open_entry(walk, name, !*end);
	struct stat entry;
	bool found = fd >= 0 && !fstat(fd, &entry);

	*arrived = !*end && (!found || !S_ISLNK(entry.st_mode));
	if (*arrived)
		return NULL;
	if (!found)
		return error_new("%s", strerror(errno));
	if (!may_enter(walk, fd, &entry)) {
		AUTO_FREE char *path = path_in_folder(walk->folder_fd, name);

		return error_new("%s is a %s that another user has put there", path,
				 S_ISLNK(entry.st_mode) ? "link" : "folder");
	}
	if (!S_ISLNK(entry.st_mode))
		return continue_with(walk, fd, xstrdup(end + strspn(end, "/")));
	if (++walk->links > MAX_LINKS)
		return error_new("%s", strerror(ELOOP));

	AUTO_FREE char *target = read_link(fd, "");

	return continue_with(walk, walk->folder_fd, xasprintf("%s%s", target, end));
}

static void list_ancestors(struct place *place)
{
	AUTO_TEXT struct text up = {};
	struct stat status;

	for (text_add(&up, "."); !fstatat(place->folder_fd, up.items, &status, 0);
	     text_add(&up, "/..")) {
		if (place->ancestors.count && same_file(&vec_last(&place->ancestors), &status))
			break;
		vec_push(&place->ancestors, status);
	}
}

static struct error *find(const char *path, const struct place *earlier, struct place *place)
{
	AUTO(walk_deinit) struct walk walk = { .folder_fd = -1, .earlier = earlier };

	*place = (struct place){ .folder_fd = -1, .found_at_s = time(NULL) };
	TRY(continue_with(&walk, AT_FDCWD, xstrdup(path)));
	for (bool arrived = false; !arrived;)
		TRY(take_step(&walk, &arrived));
	place->folder_fd = TAKE_FD(walk.folder_fd);
	place->path = path_in_folder(place->folder_fd, path_base(walk.rest));
	place->held_path = xasprintf("/proc/self/fd/%d/%s", place->folder_fd, path_base(walk.rest));
	list_ancestors(place);
	return NULL;
}

struct error *place_find(const char *path, struct place *place)
{
	return find(path, NULL, place);
}

void place_deinit(struct place *place)
{
	close_cleanup(&place->folder_fd);
	free(place->path);
	free(place->held_path);
	vec_deinit(&place->ancestors);
}

char *place_current_path(const struct place *place)
{
	return path_in_folder(place->folder_fd, path_base(place->held_path));
}

struct error *place_find_again(const struct place *earlier, struct place *place)
{
	return find(earlier->path, earlier, place);
}
