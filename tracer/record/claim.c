/* Checking, locking and setting aside whatever is at the output path. */
#include "tracer/record/claim.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/text.h"
#include "schema/rows.h"
#include "schema/zst.h"

/* From SQLite's description of its file header. */
#define SQLITE_MAGIC "SQLite format 3"
#define APPLICATION_ID_OFFSET 68
#define HEADER_BYTES 100

/* The log of a recorder that was killed holds the most of its recording. */
static const char *const file_suffixes[] = { "", "-wal", "-shm" };

static struct error *take_header(void *header, const void *bytes, size_t size)
{
	text_append(header, bytes, MIN(size, HEADER_BYTES));
	return ((struct text *)header)->count < HEADER_BYTES ? NULL : error_new("read enough");
}

static bool is_recording(int fd)
{
	AUTO_TEXT struct text header = {};
	uint32_t application_id;

	if (text_read_fd(&header, fd, HEADER_BYTES) && zst_has_magic(header.items, header.count)) {
		text_truncate(&header, 0);
		error_destroy(zst_decompress(fd, take_header, &header));
	}
	if (header.count < HEADER_BYTES || strcmp(header.items, SQLITE_MAGIC))
		return false;
	memcpy(&application_id, header.items + APPLICATION_ID_OFFSET, sizeof(application_id));
	return be32toh(application_id) == SCHEMA_APPLICATION_ID;
}

bool path_names_file(const char *path, int fd)
{
	struct stat named, opened;

	return !stat(path, &named) && !fstat(fd, &opened) && named.st_dev == opened.st_dev &&
	       named.st_ino == opened.st_ino;
}

static struct error *lock(const char *path, int fd)
{
	/* A file system without locks fails in other ways, and is let through. */
	if ((flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) || !path_names_file(path, fd))
		return error_new("%s is in use by another recorder", path);
	return NULL;
}

/* Fails unless the file, if there is one, may be replaced. Leaves it open and locked in *fd. */
static struct error *inspect(const char *path, bool force, int *fd, bool *recording)
{
	struct stat status;

	*recording = false;
	if (lstat(path, &status))
		return errno == ENOENT ? NULL : error_from_errno("cannot write %s", path);
	if (!S_ISREG(status.st_mode))
		return error_new("%s is not a regular file", path);
	if (status.st_uid != geteuid())
		return error_new("%s belongs to another user", path);
	if (!(status.st_mode & S_IWUSR))
		return error_new("%s is write-protected", path);
	*fd = open(path, O_RDWR | O_CLOEXEC);
	if (*fd < 0)
		return error_from_errno("cannot write %s", path);
	TRY(lock(path, *fd));
	*recording = is_recording(*fd);
	if (*recording || force || !status.st_size)
		return NULL;
	return error_remedy(error_new("%s exists and is not a recording", path),
			    "choose another name with -o, or overwrite it with -f");
}

void remove_side_files(const char *path)
{
	for (size_t i = 1; i < ARRAY_SIZE(file_suffixes); i++) {
		AUTO_FREE char *side = xasprintf("%s%s", path, file_suffixes[i]);

		unlink(side);
	}
}

static struct error *rename_recording(const char *from, const char *to)
{
	for (size_t i = 0; i < ARRAY_SIZE(file_suffixes); i++) {
		AUTO_FREE char *old_name = xasprintf("%s%s", from, file_suffixes[i]);
		AUTO_FREE char *new_name = xasprintf("%s%s", to, file_suffixes[i]);

		if (!rename(old_name, new_name))
			continue;
		if (errno != ENOENT)
			return error_from_errno("cannot rename %s to %s", old_name, new_name);
		unlink(new_name);
	}
	return NULL;
}

static struct error *make_room(const char *path, bool force, bool *kept)
{
	AUTO_FREE char *old_path = xasprintf("%s.old", path);
	AUTO_CLOSE int fd = -1;
	AUTO_CLOSE int old_fd = -1;
	bool old_is_recording;

	TRY(inspect(path, force, &fd, kept));
	if (*kept) {
		TRY(error_context(inspect(old_path, force, &old_fd, &old_is_recording),
				  "cannot keep the earlier recording"));
		return rename_recording(path, old_path);
	}
	if (fd >= 0 && unlink(path))
		return error_from_errno("cannot replace %s", path);
	remove_side_files(path);
	return NULL;
}

static struct error *create(const char *path, int *out)
{
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return error_from_errno("cannot create %s", path);
	fchmod(fd, 0600); /* whatever the umask */
	TRY(lock(path, fd));
	*out = TAKE_FD(fd);
	return NULL;
}

struct error *claim_path(const char *path, bool force, struct claim *claim)
{
	struct error *error = make_room(path, force, &claim->kept_recording) ?:
				      create(path, &claim->fd);

	return error && !error->remedy ? error_remedy(error, "choose another name with -o") : error;
}

void claim_give_back(const char *path, const struct claim *claim)
{
	AUTO_FREE char *old_path = xasprintf("%s.old", path);

	unlink(path);
	remove_side_files(path);
	if (claim->kept_recording)
		error_destroy(rename_recording(old_path, path));
	close(claim->fd);
}
