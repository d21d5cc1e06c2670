/* Embedding the SQL files. */
#include "schema/sql/sql.h"

#include "base/macros.h"

EMBED(schema_tables_sql, "schema/sql/tables.sql");
EMBED(schema_views_sql, "schema/sql/views.sql");
