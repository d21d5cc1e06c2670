/* Checking, locking and setting aside whatever is at the output path. */
#include "tracer/record/claim.h"

#include <endian.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/text.h"
#include "schema/rows.h"
#include "schema/write/live_file.h"
#include "schema/zst.h"

/* From SQLite's description of its file header. */
#define SQLITE_MAGIC "SQLite format 3"
#define APPLICATION_ID_OFFSET 68
#define HEADER_BYTES 100

/* A recorder that was just killed may take a moment to let go. */
#define LOCK_PATIENCE_NS NS_PER_S

/* The log of a recorder that was killed may hold the end of its recording. */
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

static bool names_file(const char *path, int fd)
{
	struct stat named, opened;

	return !lstat(path, &named) && !fstat(fd, &opened) && named.st_dev == opened.st_dev &&
	       named.st_ino == opened.st_ino;
}

bool claim_holds(const struct claim *claim, const struct place *place)
{
	return names_file(place->held_path, claim->fd);
}

/* The output's name or that of its earlier recording, for system calls and for people. */
struct name {
	char *held, *shown;
};

static struct name name_with(const struct place *place, const char *suffix)
{
	return (struct name){ xasprintf("%s%s", place->held_path, suffix),
			      xasprintf("%s%s", place->path, suffix) };
}

static void name_deinit(struct name *name)
{
	free(name->held);
	free(name->shown);
}

#define AUTO_NAME AUTO(name_deinit)

/* A file system without locks fails in other ways, and is let through. */
static bool is_locked_by_another(int fd)
{
	struct flock byte = { .l_type = F_WRLCK, .l_start = RECORDER_LOCK_OFFSET, .l_len = 1 };

	return fcntl(fd, F_OFD_SETLK, &byte) && (errno == EAGAIN || errno == EACCES);
}

static struct error *lock(const struct name *name, int fd)
{
	int64_t deadline_ns = clock_now_ns() + LOCK_PATIENCE_NS;
	bool busy;

	while ((busy = is_locked_by_another(fd)) && clock_now_ns() < deadline_ns)
		nanosleep(&(struct timespec){ .tv_nsec = LOCK_PATIENCE_NS / 50 }, NULL);
	if (busy || !names_file(name->held, fd))
		return error_new("%s is in use by another recorder", name->shown);
	return NULL;
}

/* Fails unless the file, if there is one, may be replaced. Leaves it open and locked in *fd. */
static struct error *inspect(const struct name *name, bool force, int *fd, bool *recording)
{
	struct stat status;

	*recording = false;
	if (lstat(name->held, &status))
		return errno == ENOENT ? NULL : error_from_errno("cannot write %s", name->shown);
	if (!S_ISREG(status.st_mode))
		return error_new("%s is not a regular file", name->shown);
	if (status.st_uid != geteuid())
		return error_new("%s belongs to another user", name->shown);
	if (!(status.st_mode & S_IWUSR))
		return error_new("%s is write-protected", name->shown);
	*fd = open(name->held, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (*fd < 0)
		return error_from_errno("cannot write %s", name->shown);
	TRY(lock(name, *fd));
	*recording = is_recording(*fd);
	if (*recording || force || !status.st_size)
		return NULL;
	return error_remedy(error_new("%s exists and is not a recording", name->shown),
			    "choose another name with -o, or overwrite it with -f");
}

static struct error *rename_recording(const struct name *from, const struct name *to)
{
	for (size_t i = 0; i < ARRAY_SIZE(file_suffixes); i++) {
		const char *suffix = file_suffixes[i];
		AUTO_FREE char *old_path = xasprintf("%s%s", from->held, suffix);
		AUTO_FREE char *new_path = xasprintf("%s%s", to->held, suffix);

		if (!rename(old_path, new_path))
			continue;
		if (errno != ENOENT)
			return error_from_errno("cannot rename %s%s to %s%s", from->shown, suffix,
						to->shown, suffix);
		unlink(new_path);
	}
	return NULL;
}

static struct error *make_room(const struct place *place, bool force, bool *kept)
{
	AUTO_NAME struct name name = name_with(place, ""), old = name_with(place, ".old");
	AUTO_CLOSE int fd = -1;
	AUTO_CLOSE int old_fd = -1;
	bool old_is_recording;

	TRY(inspect(&name, force, &fd, kept));
	if (*kept) {
		TRY(error_context(inspect(&old, force, &old_fd, &old_is_recording),
				  "cannot keep the earlier recording"));
		return rename_recording(&name, &old);
	}
	if (fd >= 0 && unlink(name.held))
		return error_from_errno("cannot replace %s", name.shown);
	remove_side_files(name.held);
	return NULL;
}

static struct error *create(const struct place *place, int *out)
{
	AUTO_NAME struct name name = name_with(place, "");
	AUTO_CLOSE int fd = open(name.held, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return error_from_errno("cannot create %s", name.shown);
	fchmod(fd, 0600); /* whatever the umask */
	TRY(lock(&name, fd));
	*out = TAKE_FD(fd);
	return NULL;
}

struct error *claim_place(const struct place *place, bool force, struct claim *claim)
{
	struct error *error = make_room(place, force, &claim->kept_recording) ?:
				      create(place, &claim->fd);

	return error && !error->remedy ? error_remedy(error, "choose another name with -o") : error;
}

void claim_give_back(const struct claim *claim, const struct place *place)
{
	AUTO_NAME struct name name = name_with(place, ""), old = name_with(place, ".old");

	unlink(name.held);
	remove_side_files(name.held);
	if (claim->kept_recording)
		error_destroy(rename_recording(&old, &name));
	close(claim->fd);
}
