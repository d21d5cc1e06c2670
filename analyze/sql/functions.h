/* The functions that `sql` adds to SQLite's own. */
#pragma once

#include <sqlite3.h>

/* Adds REGEXP, which takes POSIX extended expressions as --match does, and the aggregate median. */
void sql_add_functions(sqlite3 *sqlite);
