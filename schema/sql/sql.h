/* The SQL that lays out a recording of the newest format. */
#pragma once

/* Each is a list of statements that start a line with "CREATE TABLE" or "CREATE VIEW". */
extern const char schema_tables_sql[], schema_views_sql[];
