/* Reading arguments. Callers mostly ask in the table's order, so the query moves on if it can. */
#include "analyze/graph/arguments.h"

/* Stepping over this many rows is quicker than a new search. */
#define NEARBY_ROWS 8

struct query arguments_query(struct db *db)
{
	return db_query(db, "SELECT id, argv_raw FROM command WHERE id >= ? ORDER BY id");
}

struct arguments arguments_of(struct query *query, uint32_t command_id)
{
	int64_t wanted = command_id;
	bool on_row = sqlite3_data_count(query->statement);

	if (!on_row || query_int(query, 0) > wanted || query_int(query, 0) < wanted - NEARBY_ROWS) {
		query_bind_int(query, 1, wanted);
		on_row = query_next(query);
	}
	while (on_row && query_int(query, 0) < wanted)
		on_row = query_next(query);
	if (!on_row || query_int(query, 0) != wanted)
		return (struct arguments){ "" };

	const char *bytes = query_text(query, 1) ?: "";

	return (struct arguments){ bytes, sqlite3_column_bytes(query->statement, 1) };
}
