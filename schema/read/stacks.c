/* Loading stacks, and scanning samples. */
#include "schema/read/stacks.h"

#include "schema/digits.h"
#include "schema/read/scan.h"

/* Ids have no gaps, so a wide one is damage, and must not decide the size of an array. */
#define MAX_ID_GAP 4096

struct loader {
	const struct db *db;
	struct stacks *stacks;
	int64_t rows; /* of all tables so far */
	struct digits callers;
};

static void loader_deinit(struct loader *loader)
{
	vec_deinit(&loader->callers.bytes);
}

/* `count` is that of the array which the row goes into. */
static struct error *check_id(struct loader *loader, int64_t id, size_t count)
{
	if (id < (int64_t)count || id > MIN(2 * loader->rows + MAX_ID_GAP, INT32_MAX))
		return db_damaged(loader->db, "the ids of its stacks are out of sequence");
	loader->rows++;
	return NULL;
}

/* Puts the item at its id, after zeroed items for any ids that were skipped. */
#define PUT_AT_ID(loader, vec, id, ...)                  \
	do {                                             \
		TRY(check_id(loader, id, (vec)->count)); \
		if ((size_t)(id) > (vec)->count)         \
			vec_resize(vec, id);             \
		vec_push(vec, __VA_ARGS__);              \
	} while (0)

static const char *intern(struct stacks *stacks, sqlite3_value *value)
{
	return dict_intern(&stacks->names, (const char *)sqlite3_value_text(value));
}

static struct error *load_module(void *context, sqlite3_value **row)
{
	struct stacks *stacks = ((struct loader *)context)->stacks;
	struct stack_module module = { intern(stacks, row[1]), intern(stacks, row[2]) };

	PUT_AT_ID(context, &stacks->modules, value_int(row[0]), module);
	return NULL;
}

static struct error *load_function(void *context, sqlite3_value **row)
{
	struct stacks *stacks = ((struct loader *)context)->stacks;
	struct stack_function function = {
		.name = intern(stacks, row[1]),
		.module_id = valid_id(value_int(row[2]), stacks->modules.count),
	};

	PUT_AT_ID(context, &stacks->functions, value_int(row[0]), function);
	return NULL;
}

static struct error *load_frame(void *context, const int64_t *row)
{
	struct stacks *stacks = ((struct loader *)context)->stacks;
	struct frame_row frame = {
		.function_id = valid_id(row[1], stacks->functions.count),
		.file_id = valid_id(row[2], UINT32_MAX),
		.line = valid_id(row[3], UINT32_MAX),
		.inlined = row[4] > 0,
		.kind = valid_id(row[5], FRAME_KIND_COUNT),
		.last_line = valid_id(row[6], UINT32_MAX),
		.first_line = valid_id(row[7], UINT32_MAX),
	};

	PUT_AT_ID(context, &stacks->frames, row[0], frame);
	return NULL;
}

static struct error *load_chain(void *context, sqlite3_value **row)
{
	struct loader *loader = context;
	struct stacks *stacks = loader->stacks;
	const void *blob = sqlite3_value_blob(row[3]);
	size_t width = MIN(MAX(sqlite3_value_int(row[4]), 1), 1 + MAX_DIGITS);

	digits_load(&loader->callers, blob, sqlite3_value_bytes(row[3]));

	size_t count = loader->callers.count / width;
	int64_t id = MAX(value_int(row[0]), 0) - (int64_t)count;
	uint32_t parent_id = valid_id(value_int(row[1]), id);

	for (; count; parent_id = id++) {
		uint64_t frame_id = digits_read(&loader->callers, --count * width + 1, width - 1);

		PUT_AT_ID(loader, &stacks->nodes, id,
			  (struct stack_node){ parent_id,
					       valid_id(frame_id, stacks->frames.count) });
	}
	PUT_AT_ID(loader, &stacks->nodes, id,
		  (struct stack_node){ parent_id,
				       valid_id(value_int(row[2]), stacks->frames.count) });
	return NULL;
}

/* A program that the build links again is a new module each time, but people see one. */
static void merge_functions(struct stacks *stacks)
{
	AUTO(dict_deinit) struct dict first = {};

	for (uint32_t id = 0; id < stacks->functions.count; id++) {
		const char *key[] = { stacks->functions.items[id].name,
				      stacks_function_module(stacks, id) };
		union map_value *merged = &dict_at(&first, key, sizeof(key))->value;

		merged->number = merged->number ?: id + 1;
		stacks->functions.items[id].merged_id = merged->number - 1;
	}
}

struct error *stacks_load(struct db *db, struct stacks **out)
{
	AUTO_STACKS struct stacks *stacks = NEW(struct stacks);
	AUTO(loader_deinit) struct loader loader = { db, stacks };

	vec_resize(&stacks->modules, 1);
	vec_resize(&stacks->functions, 1);
	vec_resize(&stacks->frames, 1);
	vec_resize(&stacks->nodes, 1);
	TRY(db_scan(db, "module", "id, path, build_id", load_module, &loader));
	TRY(db_scan(db, "function", "id, name, module_id", load_function, &loader));
	TRY(db_scan_integers(db, "frame",
			     "id, function_id, file_id, line, inlined, kind, last_line, first_line",
			     load_frame, &loader));
	TRY(db_scan(db, "stack", "id, parent_id, frame_id, callers, width", load_chain, &loader));
	merge_functions(stacks);
	*out = TAKE_PTR(stacks);
	return NULL;
}

void stacks_destroy(struct stacks *stacks)
{
	vec_deinit(&stacks->nodes);
	vec_deinit(&stacks->frames);
	vec_deinit(&stacks->functions);
	vec_deinit(&stacks->modules);
	dict_deinit(&stacks->names);
	free(stacks);
}

/*
 * Samples are handed over in batches. A visitor looks each one's stack up in big arrays, and in a
 * tight loop the processor overlaps those cache misses.
 */
struct scan {
	sample_visitor *visit;
	void *context;
	const struct stacks *stacks;
	enum sample_table table;
	int64_t weight_left, wall_left;
	struct sample_row batch[64];
	size_t batched;
};

static void hand_over(struct scan *scan)
{
	for (size_t i = 0; i < scan->batched; i++)
		scan->visit(scan->context, &scan->batch[i]);
	scan->batched = 0;
}

static struct error *visit_row(void *context, const int64_t *row)
{
	struct scan *scan = context;
	int64_t wall_ns = scan->table == TABLE_OF_CODE_SAMPLES ? row[7] : 0;
	struct sample_row sample = {
		.process_id = valid_id(row[0], UINT32_MAX),
		.exec_id = valid_id(row[1], UINT32_MAX),
		.stack_id = valid_id(row[2], scan->stacks ? scan->stacks->nodes.count : 0),
		.weight = row[3],
		.time_ns = known_or(row[4], 0),
		.thread_id = valid_id(row[5], UINT32_MAX),
		.stack_end = (uint64_t)row[6] < STACK_END_COUNT ? row[6] : STACK_FAILED,
		.wall_ns = wall_ns > 0 && wall_ns <= scan->wall_left ? wall_ns : 0,
	};

	if (sample.weight < 0 || sample.weight > scan->weight_left)
		sample.weight = 0;
	scan->weight_left -= sample.weight;
	scan->wall_left -= sample.wall_ns;
	if (scan->stacks)
		__builtin_prefetch(&scan->stacks->nodes.items[sample.stack_id]);
	scan->batch[scan->batched++] = sample;
	if (scan->batched == ARRAY_SIZE(scan->batch))
		hand_over(scan);
	return NULL;
}

#define SAMPLE_COLUMNS "process_id, exec_id, stack_id, weight, time_ns, thread_id, stack_end"

static const char *const sample_tables[] = {
	[TABLE_OF_SAMPLES] = "sample",
	[TABLE_OF_WAITS] = "wait",
	[TABLE_OF_CODE_SAMPLES] = "code_sample",
};

bool samples_exist(struct db *db, enum sample_table table)
{
	AUTO_FREE char *sql = xasprintf("SELECT 1 FROM %s LIMIT 1", sample_tables[table]);
	AUTO_QUERY struct query query = db_query(db, sql);

	return query_next(&query);
}

struct error *stacks_scan(struct db *db, const struct stacks *stacks, enum sample_table table,
			  sample_visitor *visit, void *context)
{
	struct scan scan = { visit, context, stacks, table, INT64_MAX / 4, INT64_MAX / 4 };
	const char *name = sample_tables[table];

	if (table == TABLE_OF_SAMPLES)
		TRY(db_scan_batches(
			db, name,
			SAMPLE_COLUMNS
			", batch, process_to, exec_to, stack_to, weight_to, time_to, thread_to, end_to",
			visit_row, &scan));
	else
		TRY(db_scan_integers(db, name,
				     table == TABLE_OF_WAITS ? SAMPLE_COLUMNS :
							       SAMPLE_COLUMNS ", wall_ns",
				     visit_row, &scan));
	hand_over(&scan);
	return NULL;
}
