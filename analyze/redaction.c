/* Opening a recording with its secrets masked. */
#include "analyze/redaction.h"

#include "schema/read/masked_copy.h"
#include "tree/gaps.h"

static struct error *mask(const struct redaction *redaction, struct db **db)
{
	if (redaction->choice == REDACTION_OFF)
		return NULL;

	AUTO_SECRETS struct secrets *secrets = redaction_secrets(redaction);

	return db_mask(db, secrets);
}

struct error *redaction_open_db(const struct redaction *redaction, const char *path,
				struct db **out)
{
	AUTO_DB struct db *db = NULL;

	TRY(db_open(path, &db));
	TRY(mask(redaction, &db));
	*out = TAKE_PTR(db);
	return NULL;
}

struct error *redaction_open_scope(const struct redaction *redaction, const char *path,
				   const struct filter *filter, unsigned parts, struct scope **out)
{
	AUTO_DB struct db *db = NULL;

	TRY(db_open(path, &db));
	note_recording_gaps(db);
	TRY(mask(redaction, &db));
	TRY(scope_over(db, filter, parts, out));
	(*out)->db = TAKE_PTR(db);
	(*out)->owns_db = true;
	return NULL;
}
