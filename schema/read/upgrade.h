/* Making a recording of any age look like one of the newest format, without writing to it. */
#pragma once

#include <sqlite3.h>

/*
 * From here on the connection has every table, column and view of this release. A table that the
 * file lacks has no rows, and a column that it lacks is NULL. Returns SQLite's result code.
 */
int upgrade_connection(sqlite3 *sqlite);
