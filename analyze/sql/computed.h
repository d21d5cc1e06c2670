/* The views that no recording holds, since it takes an analysis to fill them. */
#pragma once

#include "schema/read/db.h"

DEFINE_AUTO_PTR(sqlite3_stmt, sqlite3_finalize)
#define AUTO_STATEMENT AUTO_PTR(sqlite3_finalize)

struct view_filler;

struct computed_view {
	const char *name, *columns;
	struct error *(*fill)(struct view_filler *filler);
};

/* Ends with a view that has no name. */
extern const struct computed_view computed_views[];

/* NULL if there is none. */
const struct computed_view *computed_view_find(const char *name);

/* Gives the recording's connection the view, as a temporary table. `rules_path` may be NULL. */
struct error *computed_view_add(const struct computed_view *view, struct db *db,
				const char *rules_path);

/* Makes a temporary table unless it exists, and a statement that adds a row to it. */
struct error *scratch_prepare_insert(sqlite3 *sqlite, const char *table, const char *columns,
				     sqlite3_stmt **insert);
struct error *scratch_insert(sqlite3_stmt *insert);
struct error *scratch_failure(sqlite3 *sqlite);
