/* A read-only query over one or several recordings. */
#pragma once

#include "base/vec.h"
#include "schema/read/db.h"

/* A zeroed one is empty. */
struct session {
	const char *rules_path; /* for the phases view; may be NULL */
	VEC(struct db *) recordings;
	sqlite3 *scratch; /* holds copies of views, where the recordings' own will not do */
	sqlite3_stmt *statement;
};

void session_deinit(struct session *session);
struct error *session_add_recording(struct session *session, const char *path);

/* Sets `statement`, which is ready to step. */
struct error *session_prepare(struct session *session, const char *sql);
