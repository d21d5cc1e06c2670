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
