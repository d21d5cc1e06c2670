/* Reading the table file_fact. */
#include "schema/read/facts.h"

#include "schema/read/scan.h"

/* A later release may add kinds, which are passed over. */
static struct error *add_fact(void *rows, const int64_t *row)
{
	if ((uint64_t)row[3] < FACT_KIND_COUNT)
		vec_push((fact_row_vec *)rows,
			 (struct fact_row){ valid_id(row[0], UINT32_MAX),
					    valid_id(row[1], UINT32_MAX),
					    valid_id(row[2], UINT32_MAX), row[3], row[4], row[5] });
	return NULL;
}

struct error *facts_load(struct db *db, fact_row_vec *rows)
{
	return db_scan_integers(db, "file_fact",
				"process_id, output_id, input_id, kind, modified_ns, hash",
				add_fact, rows);
}

struct error *facts_show_old_outputs(struct db *db, bool *found)
{
	AUTO_QUERY struct query query = db_query(db,
						 "SELECT 1 FROM file_fact WHERE kind = ? LIMIT 1");

	query_bind_int(&query, 1, FACT_EXISTED);
	*found = query_next(&query);
	return query_error(&query);
}
