/*
 * Masking the secrets in a recording's tables. Every TEXT column of every table is covered, even
 * one that this release does not know, but for a few that hold only the recorder's own words.
 * The functions return SQLite's result codes.
 */
#pragma once

#include <sqlite3.h>

#include "base/secrets/secrets.h"

/* Sets bit N for each column N of the table that may hold a secret as text. */
int masking_columns(sqlite3 *sqlite, const char *table, uint64_t *columns);

/* Reads all text, so that `secrets` learns from it, and sets *found if any of it needs a mask. */
int masking_search(sqlite3 *sqlite, struct secrets *secrets, bool *found);

/* After that search, masks the rows in place. The file's free space may still hold the secrets. */
int masking_update(sqlite3 *sqlite, struct secrets *secrets);

/* The same, and then rebuilds the file so that no byte of them is left. */
int masking_apply(sqlite3 *sqlite, struct secrets *secrets);
