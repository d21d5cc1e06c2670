/* Telling what a file is from its header, and connecting to it in a way that writes nothing. */
#include "schema/read/db_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/text.h"
#include "schema/rows.h"
#include "schema/zst.h"

/* Offsets in the database header: https://sqlite.org/fileformat2.html */
enum {
	HEADER_PAGE_SIZE = 16,
	HEADER_WRITE_FORMAT = 18,
	HEADER_READ_FORMAT = 19,
	HEADER_PAGE_COUNT = 28,
	HEADER_USER_VERSION = 60,
	HEADER_APPLICATION_ID = 68,
	HEADER_SIZE = 100,
};
enum { FORMAT_ROLLBACK = 1, FORMAT_WAL = 2 };

struct header {
	unsigned char bytes[HEADER_SIZE];
	size_t size;
};

static uint32_t big_endian(const struct header *header, size_t offset, size_t size)
{
	uint32_t value = 0;

	while (size--)
		value = value << 8 | header->bytes[offset++];
	return value;
}

static int64_t declared_bytes(const struct header *header)
{
	int64_t page_size = big_endian(header, HEADER_PAGE_SIZE, 2);

	return (page_size == 1 ? 64 * KIB : page_size) * big_endian(header, HEADER_PAGE_COUNT, 4);
}

static struct error *not_a_recording(const char *reason)
{
	return error_remedy(error_new("%s", reason), "make one with: stackpulse-run -- COMMAND");
}

static struct error *truncated(int64_t size, int64_t expected)
{
	return error_remedy(error_new("it is truncated: %s bytes of at least %s are there",
				      format_count(size).text, format_count(expected).text),
			    "copy it again, once its recorder has finished");
}

static struct error *check_header(const struct header *header)
{
	static const char magic[] = "SQLite format 3";
	uint32_t version = big_endian(header, HEADER_USER_VERSION, 4);

	if (!header->size)
		return not_a_recording("it is empty, not a recording");
	if (memcmp(header->bytes, magic, MIN(header->size, sizeof(magic))))
		return not_a_recording("it is not a stackpulse recording");
	if (header->size < HEADER_SIZE)
		return truncated(header->size, HEADER_SIZE);
	if (big_endian(header, HEADER_APPLICATION_ID, 4) != SCHEMA_APPLICATION_ID || !version)
		return not_a_recording("it is an SQLite database, but not a stackpulse recording");
	if (version > SCHEMA_VERSION)
		return error_remedy(error_new("a newer stackpulse wrote it, in format %u; "
					      "this one reads up to format %d",
					      version, SCHEMA_VERSION),
				    "upgrade stackpulse, or query its views with sqlite3");
	return NULL;
}

static struct error *connect_to(const char *uri, struct db_file *file)
{
	int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;

	if (sqlite3_open_v2(uri, &file->sqlite, flags, NULL))
		return error_new("%s", sqlite3_errmsg(file->sqlite));
	sqlite3_db_config(file->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	return NULL;
}

static bool has_companion(const char *path, const char *suffix)
{
	AUTO_FREE char *companion = xasprintf("%s%s", path, suffix);

	return !access(companion, F_OK);
}

static struct error *connect_to_path(const char *path, const char *parameter, struct db_file *file)
{
	AUTO_TEXT struct text uri = {};

	text_add(&uri, "file:");
	for (const unsigned char *byte = (unsigned char *)path; *byte; byte++)
		text_printf(&uri, strchr("%?#", *byte) ? "%%%02x" : "%c", *byte);
	text_printf(&uri, "?%s", parameter);
	return connect_to(uri.items, file);
}

/* Whether the index of the log can be mapped, which some file systems do not allow. */
static bool can_share_index(sqlite3 *sqlite)
{
	int result = sqlite3_exec(sqlite, "PRAGMA user_version", NULL, NULL, NULL);

	return result != SQLITE_IOERR && result != SQLITE_CANTOPEN;
}

/* NFS without its lock service has none. The lock ends when the descriptor is closed. */
static bool has_locks(int fd)
{
	struct flock byte = { .l_type = F_RDLCK, .l_start = RECORDER_LOCK_OFFSET + 1, .l_len = 1 };

	return !fcntl(fd, F_SETLK, &byte) || errno == EAGAIN || errno == EACCES;
}

/*
 * An unfinished recording has a write-ahead log, and an index of it that the recorder shares.
 * SQLite creates whichever is missing even for a reader, or fails if it cannot. Without both there
 * is no recorder, and so no need for locks.
 */
static struct error *open_plain(const char *path, const struct header *header, int64_t size,
				bool lockable, struct db_file *file)
{
	AUTO_FREE char *real_path = realpath(path, NULL);

	TRY(check_header(header));
	if (!real_path)
		return error_new("%s", strerror(errno));

	bool wants_log = header->bytes[HEADER_READ_FORMAT] == FORMAT_WAL;
	bool has_log = wants_log && has_companion(real_path, "-wal");

	file->lacks_log = wants_log && !has_log;
	if (!has_log && size < declared_bytes(header))
		return truncated(size, declared_bytes(header));
	if (!has_log)
		return connect_to_path(real_path, wants_log || !lockable ? "immutable=1" : "",
				       file);
	if (lockable && has_companion(real_path, "-shm")) {
		TRY(connect_to_path(real_path, "", file));
		if (can_share_index(file->sqlite))
			return NULL;
		sqlite3_close(TAKE_PTR(file->sqlite));
	}
	/* This keeps the index in our own memory. */
	TRY(connect_to_path(real_path, "vfs=unix-none", file));
	sqlite3_exec(file->sqlite, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
	return NULL;
}

struct expansion {
	struct header header;
	int64_t size, limit;
	int fd;
};

/* Judges the header as soon as it is there, so that nothing big is written in vain. */
static struct error *take_expanded(void *context, const void *bytes, size_t size)
{
	struct expansion *expansion = context;
	struct header *header = &expansion->header;
	size_t for_header = MIN(size, HEADER_SIZE - header->size);

	memcpy(header->bytes + header->size, bytes, for_header);
	header->size += for_header;
	expansion->size += size;
	if (header->size == HEADER_SIZE) {
		TRY(check_header(header));
		if (expansion->size > declared_bytes(header))
			return error_new("it is damaged: it expands to more than its header says");
		if (declared_bytes(header) > expansion->limit)
			return error_remedy(error_new("it expands to more than %s, the limit for "
						      "a compressed file of its size",
						      format_size(expansion->limit).text),
					    "if you trust it, decompress it with zstd -d");
	}
	if (!write_all(expansion->fd, bytes, size))
		return error_remedy(error_from_errno("cannot expand it in %s", scratch_directory()),
				    "set TMPDIR to a directory with room for %s",
				    format_size(declared_bytes(header)).text);
	return NULL;
}

#if SQLITE_VERSION_NUMBER >= 3036000
static struct error *connect_to_expanded(int scratch, int64_t size, struct db_file *file)
{
	unsigned char *image = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, scratch, 0);

	if (image == MAP_FAILED)
		return error_from_errno("cannot map its expanded copy");
	file->image = image;
	file->image_size = size;
	/* A database in memory cannot have a log. */
	image[HEADER_WRITE_FORMAT] = image[HEADER_READ_FORMAT] = FORMAT_ROLLBACK;
	TRY(connect_to(":memory:", file));
	if (sqlite3_deserialize(file->sqlite, "main", image, size, size,
				SQLITE_DESERIALIZE_READONLY))
		return error_new("%s", sqlite3_errmsg(file->sqlite));
	return NULL;
}
#else
/* An older SQLite reads only files that have a name, so this one has a name while it is opened. */
static struct error *connect_to_expanded(int scratch, int64_t size, struct db_file *file)
{
	AUTO_FREE char *from = xasprintf("/proc/self/fd/%d", scratch);
	AUTO_FREE char *name = xasprintf("%s/stackpulse-%d-%d", scratch_directory(), getpid(),
					 scratch);

	(void)size;
	if (linkat(AT_FDCWD, from, AT_FDCWD, name, AT_SYMLINK_FOLLOW))
		return error_remedy(error_from_errno("cannot expand it in %s", scratch_directory()),
				    "set TMPDIR, or decompress it with zstd -d");

	struct error *error = connect_to_path(name, "immutable=1", file);

	unlink(name);
	return error;
}
#endif

/* Expands into a file with no name, which cannot be left behind; in memory if there can be none. */
static struct error *open_compressed(int fd, int64_t size, struct db_file *file)
{
	AUTO_CLOSE int scratch = open(scratch_directory(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	if (scratch < 0 && (scratch = memfd_create("recording", MFD_CLOEXEC)) < 0)
		return error_from_errno("cannot create a temporary file");

	struct expansion expansion = {
		.limit = MAX(EXPANDED_FREE_BYTES, size * EXPANDED_MAX_RATIO),
		.fd = scratch,
	};

	TRY(zst_decompress(fd, take_expanded, &expansion));
	TRY(check_header(&expansion.header));
	if (expansion.size < declared_bytes(&expansion.header))
		return truncated(expansion.size, declared_bytes(&expansion.header));

	file->lacks_log = expansion.header.bytes[HEADER_READ_FORMAT] == FORMAT_WAL;
	return connect_to_expanded(scratch, expansion.size, file);
}

static struct error *open_failure(int errnum)
{
	struct error *error = error_new("%s", strerror(errnum));

	if (errnum == ENOENT)
		return error_remedy(error, "name a recording, or make one with: "
					   "stackpulse-run -- COMMAND");
	if (errnum == EACCES)
		return error_remedy(error, "recordings are private, since command lines may hold "
					   "secrets: read it as its owner, or have them chmod it");
	return error;
}

struct error *db_file_open(const char *path, struct db_file *file)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct header header = {};
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return open_failure(errno);
	if (S_ISDIR(status.st_mode))
		return not_a_recording("it is a directory, not a recording");
	if (!S_ISREG(status.st_mode))
		return error_remedy(error_new("it is a pipe or a device, not a regular file"),
				    "name the recording itself, which may be compressed with zstd");

	ssize_t size = read(fd, header.bytes, HEADER_SIZE);

	if (size < 0)
		return open_failure(errno);
	header.size = size;
	if (zst_has_magic(header.bytes, header.size))
		return open_compressed(fd, status.st_size, file);

	bool lockable = has_locks(fd);

	/* Closing any descriptor of the file later would drop the locks that SQLite has taken. */
	close(TAKE_FD(fd));
	return open_plain(path, &header, status.st_size, lockable, file);
}

void db_file_close(struct db_file *file)
{
	sqlite3_close_v2(file->sqlite);
	if (file->image)
		munmap(file->image, file->image_size);
}
