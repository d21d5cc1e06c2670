/* The blobs in which a recording packs its samples, stacks and processes. */
#include "schema/read/processes.h"
#include "schema/read/stacks.h"
#include "schema/write/writer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The first byte of the input gives ?1, a width, and the rest ?2, the blob. */
static const char *const inserts[] = {
	"INSERT INTO sample VALUES (1, 1, 1, 1, 1, 1, 0, ?2, ?1 / 64, ?1 / 32, ?1 / 16, ?1 / 8, "
	"?1 / 4, ?1 / 2, ?1)",
	"INSERT INTO stack VALUES (length(?2), ?1, 1, ?2, ?1)",
	"INSERT INTO packed VALUES ('process', ?1 / 128, ?2)",
};

static struct db *empty_recording(void)
{
	struct writer *writer;
	struct db *db;

	if (writer_create(NULL, &writer))
		abort();
	writer_put_run(writer, &(struct run_row){ "id", "version", .state = "complete" });
	writer_put_process(writer, &(struct process_row){ .id = 3 });
	if (writer_open_for_reading(writer, "input", &db))
		abort();
	return db;
}

static void replace_rows(struct db *db, const uint8_t *data, size_t size)
{
	sqlite3_exec(db_handle(db), "DELETE FROM sample; DELETE FROM stack; DELETE FROM packed",
		     NULL, NULL, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(inserts); i++) {
		AUTO_QUERY struct query insert = db_query(db, inserts[i]);

		query_bind_int(&insert, 1, data[0]);
		sqlite3_bind_blob64(insert.statement, 2, data + 1, size - 1, SQLITE_STATIC);
		query_next(&insert);
		if (insert.error)
			abort();
	}
}

static void walk_stack(void *context, const struct sample_row *sample)
{
	const struct stacks *stacks = context;

	if (!stacks)
		return;
	stack_for_each(id, stacks, sample->stack_id)
		if (stacks_frame(stacks, id)->line)
			abort(); /* the recording has no frames */
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct db *db;
	AUTO_STACKS struct stacks *stacks = NULL;
	struct process_tables tables;

	if (!size)
		return 0;
	db = db ?: empty_recording();
	replace_rows(db, data, size);
	error_destroy(stacks_load(db, &stacks));
	error_destroy(stacks_scan(db, stacks, TABLE_OF_SAMPLES, walk_stack, stacks));
	error_destroy(process_tables_load(db, FOREST_ALL, &tables));
	free(tables.processes);
	free(tables.execs);
	free(tables.tools);
	return 0;
}
