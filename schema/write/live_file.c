/*
 * Nothing is synced: a recording must survive its recorder, but not the machine. Where a
 * write-ahead log cannot work, commits go straight into the file, and wait for its readers.
 */
#include "schema/write/live_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/text.h"
#include "schema/rows.h"
#include "schema/sql/sql.h"

/* How long a last copy waits for another program's lock, which matters only without a log. */
#define MOVE_PATIENCE_MS 60000

/* SQLite's own, except that they take a path as it is, and look for no files beside it. */
#define LOCKING_VFS "literal-unix"
#define LOCKLESS_VFS "literal-unix-none"

/* In the order of preference. The log needs locks and a shared mapping. */
static const struct method {
	const char *vfs;
	bool has_log;
} methods[] = { { LOCKING_VFS, true }, { LOCKING_VFS, false }, { LOCKLESS_VFS, false } };

static int keep_path(sqlite3_vfs *vfs, const char *path, int size, char *out)
{
	(void)vfs;
	return snprintf(out, size, "%s", path) < size ? SQLITE_OK : SQLITE_CANTOPEN;
}

/* We leave no journal, so SQLite must not play back one that somebody has put beside the file. */
static int find_nothing(sqlite3_vfs *vfs, const char *path, int access, int *found)
{
	(void)vfs, (void)path, (void)access;
	*found = false;
	return SQLITE_OK;
}

static void register_vfs(void)
{
	static const char *const names[] = { LOCKING_VFS, LOCKLESS_VFS };
	static sqlite3_vfs variants[ARRAY_SIZE(names)];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		variants[i] = *sqlite3_vfs_find(strchr(names[i], '-') + 1);
		variants[i].zName = names[i];
		variants[i].xFullPathname = keep_path;
		variants[i].xAccess = find_nothing;
		sqlite3_vfs_register(&variants[i], false);
	}
}

static int execute(const struct live_file *file, const char *sql)
{
	return sqlite3_exec(file->sqlite, sql, NULL, NULL, NULL);
}

static int connect_to(struct live_file *file, const char *vfs)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;

	pthread_once(&once, register_vfs);
	return sqlite3_open_v2(file->path ?: ":memory:", &file->sqlite, flags, vfs) ?:
		       execute(file, "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY");
}

static int lay_out(const struct live_file *file)
{
	AUTO_FREE char *sql = xasprintf(
		"BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d;\n%s%s COMMIT",
		SCHEMA_APPLICATION_ID, SCHEMA_VERSION, schema_tables_sql, schema_views_sql);

	return execute(file, sql);
}

void remove_side_files(const char *path)
{
	AUTO_FREE char *log = xasprintf("%s-wal", path), *index = xasprintf("%s-shm", path);

	unlink(log);
	unlink(index);
}

/* SQLite would use a file that another user had left under the name. */
static int create_side_file(const struct live_file *file, const char *suffix)
{
	AUTO_FREE char *path = xasprintf("%s%s", file->path, suffix);

	return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static int start_log(struct live_file *file)
{
	AUTO_CLOSE int log_fd = create_side_file(file, "-wal");

	file->index_fd = create_side_file(file, "-shm");
	if (log_fd < 0 || file->index_fd < 0)
		return SQLITE_CANTOPEN;
	file->has_log = true;
	return execute(file, "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0;"
			     "BEGIN EXCLUSIVE; COMMIT");
}

/* A mapping may succeed there, but a reader on another machine would not share it. */
static bool is_on_network(int fd)
{
	static const uint32_t kinds[] = { NFS_SUPER_MAGIC, V9FS_MAGIC, 0xff534d42 /* CIFS */,
					  0xfe534d42 /* SMB2 */, 0x00c36400 /* Ceph */ };
	struct statfs status = {};

	fstatfs(fd, &status);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if ((uint32_t)status.f_type == kinds[i])
			return true;
	return false;
}

/* Takes back what a method that failed has done. */
static bool start_again(struct live_file *file)
{
	sqlite3_close(TAKE_PTR(file->sqlite));
	close_cleanup(&file->index_fd);
	file->index_fd = -1;
	file->has_log = false;
	remove_side_files(file->path);
	return !ftruncate(file->fd, 0);
}

static struct error *try_method(struct live_file *file, const struct method *method)
{
	if (file->sqlite && !start_again(file))
		return error_new("%s", strerror(errno));
	if (connect_to(file, method->vfs) || lay_out(file) || (method->has_log && start_log(file)))
		return live_file_failure(file);
	return NULL;
}

static struct live_file unopened(const char *path)
{
	/* The prefix keeps a name such as "file:x" or ":memory:" from meaning anything else. */
	return (struct live_file){
		.path = path ? xasprintf("%s%s", *path == '/' ? "" : "./", path) : NULL,
		.fd = -1,
		.index_fd = -1,
	};
}

struct error *live_file_create(struct live_file *file, const char *path)
{
	struct error *error = NULL;

	*file = unopened(path);
	if (!path)
		return connect_to(file, NULL) || lay_out(file) ? live_file_failure(file) : NULL;
	file->fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
	if (file->fd < 0)
		return error_new("%s", strerror(errno));
	for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
		if (methods[i].has_log && is_on_network(file->fd))
			continue;
		error_destroy(error);
		if (!(error = try_method(file, &methods[i])))
			break;
	}
	return error;
}

/* Touching the mapping of an index that somebody has cut short would raise SIGBUS. */
static bool restore_index(const struct live_file *file)
{
	struct stat status;

	if (!file->has_log || fstat(file->index_fd, &status) || status.st_size >= file->index_bytes)
		return true;
	/* SQLite rebuilds an index of zeros from the log. */
	return !ftruncate(file->index_fd, 0) && !ftruncate(file->index_fd, file->index_bytes);
}

void live_file_close(struct live_file *file)
{
	restore_index(file);
	sqlite3_close(file->sqlite);
	close_cleanup(&file->fd);
	close_cleanup(&file->index_fd);
	free(file->path);
}

struct error *live_file_failure(const struct live_file *file)
{
	int code = sqlite3_errcode(file->sqlite), errnum = sqlite3_system_errno(file->sqlite);

	if (errnum && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
		return error_from_code(errnum, "%s", sqlite3_errmsg(file->sqlite));
	return error_new("%s", sqlite3_errmsg(file->sqlite));
}

int live_file_begin(struct live_file *file)
{
	return restore_index(file) ? execute(file, "BEGIN EXCLUSIVE") : SQLITE_BUSY;
}

static int multiply_by_row(void *number, int count, char **row, char **titles)
{
	(void)count, (void)titles;
	*(int64_t *)number *= strtoll(row[0], NULL, 10);
	return 0;
}

/* A disk that filled halfway through a checkpoint would leave the file unreadable on its own. */
static bool reserve_for_checkpoint(const struct live_file *file)
{
	struct stat status;
	int64_t bytes = 1;

	if (sqlite3_exec(file->sqlite, "PRAGMA page_count; PRAGMA page_size", multiply_by_row,
			 &bytes, NULL) ||
	    fstat(file->fd, &status))
		return false;
	return bytes <= status.st_size ||
	       !fallocate(file->fd, FALLOC_FL_KEEP_SIZE, status.st_size, bytes - status.st_size) ||
	       (errno != ENOSPC && errno != EDQUOT);
}

int live_file_commit(struct live_file *file)
{
	int result = execute(file, "COMMIT");
	struct stat status;

	if (result != SQLITE_OK || !file->has_log)
		return result;
	if (!fstat(file->index_fd, &status))
		file->index_bytes = MAX(file->index_bytes, status.st_size);
	/* What is not folded in now stays in the log, for the next time. */
	if (reserve_for_checkpoint(file))
		sqlite3_wal_checkpoint(file->sqlite, NULL);
	return SQLITE_OK;
}

bool live_file_seal(struct live_file *file)
{
	if (file->has_log && restore_index(file) && reserve_for_checkpoint(file))
		file->has_log = execute(file, "PRAGMA journal_mode = MEMORY") != SQLITE_OK;
	return !file->has_log;
}

struct error *live_file_move(struct live_file *file, const char *path)
{
	AUTO(live_file_close) struct live_file copy = unopened(path);

	restore_index(file);
	sqlite3_busy_timeout(file->sqlite, MOVE_PATIENCE_MS);
	/* Under an exclusive lock, the mark of a log that the copy takes over needs no mapping. */
	if (connect_to(&copy, LOCKLESS_VFS) || execute(&copy, "PRAGMA locking_mode = EXCLUSIVE"))
		return live_file_failure(&copy);

	sqlite3_backup *backup = sqlite3_backup_init(copy.sqlite, "main", file->sqlite, "main");
	int stepped = sqlite3_backup_step(backup, -1);

	if (sqlite3_backup_finish(backup) || stepped != SQLITE_DONE ||
	    execute(&copy, "PRAGMA user_version; PRAGMA journal_mode = MEMORY"))
		return live_file_failure(&copy);
	copy = TAKE(*file, copy);
	return NULL;
}
