/* The masking is done in one of SQLite's temporary databases, which have no name on any disk. */
#include "schema/read/masked_copy.h"

#include "schema/masking.h"

DEFINE_AUTO_PTR(sqlite3, sqlite3_close)
#define AUTO_SQLITE AUTO_PTR(sqlite3_close)

/* A copy of up to 128 MiB stays in memory. The lock spares the copy of a live file its log. */
#define SETTINGS \
	"PRAGMA cache_size = -131072; PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF;"
#define NO_JOURNAL "PRAGMA user_version; PRAGMA journal_mode = OFF;"

static struct error *failure(sqlite3 *sqlite, const struct db *db)
{
	int code = sqlite3_errcode(sqlite);

	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
		return db_damaged(db, sqlite3_errmsg(sqlite));

	struct error *error = error_new("cannot mask the secrets of %s: %s", db_path(db),
					sqlite3_errmsg(sqlite));

	if (code == SQLITE_FULL || code == SQLITE_CANTOPEN || code == SQLITE_IOERR)
		error_remedy(error, "set TMPDIR to a directory with room for three copies of it");
	return error;
}

/* Close *copy even after a failure. */
static int copy_database(sqlite3 *original, const char *path, sqlite3 **copy)
{
	int result =
		sqlite3_open_v2(path, copy, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none") ?:
			sqlite3_exec(*copy, SETTINGS NO_JOURNAL, NULL, NULL, NULL);
	sqlite3_backup *backup = result ? NULL :
					  sqlite3_backup_init(*copy, "main", original, "main");

	if (!backup)
		return result ?: SQLITE_ERROR;

	int stepped = sqlite3_backup_step(backup, -1);

	return sqlite3_backup_finish(backup)  ?:
		       stepped != SQLITE_DONE ? stepped :
						sqlite3_exec(*copy, NO_JOURNAL, NULL, NULL, NULL);
}

static struct error *search(struct db *db, struct secrets *secrets, bool *found)
{
	return masking_search(db_handle(db), secrets, found) ? failure(db_handle(db), db) : NULL;
}

struct error *db_mask(struct db **db, struct secrets *secrets)
{
	AUTO_SQLITE sqlite3 *copy = NULL;
	struct db *masked;
	bool found;

	TRY(search(*db, secrets, &found));
	if (!found)
		return NULL;
	if (copy_database(db_handle(*db), "", &copy) || masking_update(copy, secrets))
		return failure(copy, *db);
	TRY(db_adopt(db_path(*db), TAKE_PTR(copy), &masked));
	db_close(TAKE(*db, masked));
	return NULL;
}

/* Even with no secret in its rows, the original may have one in its free space. */
struct error *db_write_masked(struct db *db, struct secrets *secrets, const char *path)
{
	AUTO_SQLITE sqlite3 *copy = NULL, *file = NULL;

	TRY(search(db, secrets, &(bool){ false }));
	if (copy_database(db_handle(db), "", &copy) || masking_apply(copy, secrets))
		return failure(copy, db);
	return copy_database(copy, path, &file) ? failure(file, db) : NULL;
}
