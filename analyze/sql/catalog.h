/* What a query can name: the views and their columns. It needs no recording. */
#pragma once

#include "base/error.h"

/* Lists the views, with some example queries. */
void catalog_print(void);

/* Sets the remedy of SQLite's complaint about `sql` to the nearest names, and returns the error. */
struct error *catalog_suggest(struct error *error, const char *message, const char *sql);

/* Whether the query holds the name as a whole word, in either case. */
bool sql_mentions(const char *sql, const char *name);
