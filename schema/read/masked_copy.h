/* Copies of a recording in which the secrets are masked. The original is never written. */
#pragma once

#include "base/secrets/secrets.h"
#include "schema/read/db.h"

/* If the recording has secrets, closes it and puts a temporary copy with masks in its place. */
struct error *db_mask(struct db **db, struct secrets *secrets);

/* Writes such a copy, as a single file with no free space, to the empty file at `path`. */
struct error *db_write_masked(struct db *db, struct secrets *secrets, const char *path);
