/* What goes through the writer's batches, chains and packed copies comes back exactly. */
#include "base/text.h"
#include "schema/packed.h"
#include "schema/read/processes.h"
#include "schema/read/stacks.h"
#include "schema/write/writer.h"
#include "tests/unit/test.h"

enum { SAMPLES = 2500, FRAMES = 1200, MAX_DEPTH = 12, PROCESSES = 2 * PACKED_BLOCK_IDS + 10 };

static uint64_t seed;

/* Below `limit`. */
static uint32_t pick(uint32_t limit)
{
	seed = seed * 6364136223846793005u + 1442695040888963407u;
	return (seed >> 33) % limit;
}

static struct writer *start_recording(void)
{
	struct writer *writer;

	seed = 1;
	assert_ok(writer_create(NULL, &writer));
	writer_put_run(writer, &(struct run_row){ "id", "version", .state = "complete" });
	return writer;
}

static struct db *open_recording(struct writer *writer)
{
	struct db *db;

	assert_ok(writer_open_for_reading(writer, "test", &db));
	return db;
}

static int64_t query_number(struct db *db, const char *sql)
{
	AUTO_QUERY struct query query = db_query(db, sql);

	assert_true(query_next(&query));
	return query_int(&query, 0);
}

struct written_sample {
	struct sample_row row;
	uint32_t frames[MAX_DEPTH], depth; /* from the leaf */
};

struct comparison {
	const struct written_sample *next;
	const struct stacks *stacks;
};

static void write_samples(struct writer *writer, struct written_sample *samples)
{
	for (uint32_t id = 1; id <= FRAMES; id++)
		writer_frame(writer,
			     &(struct frame_row){ writer_function(writer, "f", 0), .line = id });
	for (size_t i = 0; i < SAMPLES; i++) {
		struct written_sample *sample = &samples[i];

		/* Few choices near the root make stacks share nodes, and end inside chains. */
		sample->depth = pick(MAX_DEPTH + 1);
		for (uint32_t outer = 0; outer < sample->depth; outer++)
			sample->frames[sample->depth - 1 - outer] =
				1 + pick(outer < 6 ? 1 + outer % 2 : FRAMES);
		sample->row =
			(struct sample_row){ 1 + pick(300),
					     pick(3),
					     pick(2) * 70000,
					     writer_stack(writer, sample->frames, sample->depth),
					     (int64_t)i * 1000003 - 5,
					     i < 1500 ? 1001001 : pick(1 << 30),
					     pick(STACK_END_COUNT) };
		if (i == 2000)
			sample->row.weight = INT64_C(1) << 58;
		writer_add_sample(writer, &sample->row, 0, 0);
		if (i == 1100 || i == 1101)
			assert_ok(writer_commit(writer));
	}
}

static void compare_sample(void *context, const struct sample_row *row)
{
	struct comparison *comparison = context;
	const struct written_sample *written = comparison->next++;
	uint32_t depth = 0;

	assert_int_equal(row->process_id, written->row.process_id);
	assert_int_equal(row->exec_id, written->row.exec_id);
	assert_int_equal(row->thread_id, written->row.thread_id);
	assert_int_equal(row->time_ns, written->row.time_ns);
	assert_int_equal(row->weight, written->row.weight);
	assert_int_equal(row->stack_end, written->row.stack_end);
	stack_for_each(id, comparison->stacks, row->stack_id)
		assert_int_equal(stacks_frame(comparison->stacks, id)->line,
				 written->frames[depth++]);
	assert_int_equal(depth, written->depth);
}

static void compare_views(struct db *db, const struct written_sample *samples)
{
	AUTO_QUERY struct query rows = db_query(
		db,
		"SELECT process_id, exec_id, thread_id, time_ns, weight, function NOTNULL,"
		" (SELECT frame_id FROM stacks WHERE id = s.stack_id),"
		" (SELECT group_concat(line, ' ') || ' ' FROM stack_frames WHERE stack_id = s.stack_id)"
		" FROM samples s");

	for (const struct written_sample *written = samples; written < samples + SAMPLES;
	     written++) {
		AUTO_TEXT struct text path = {};

		for (uint32_t i = 0; i < written->depth; i++)
			text_printf(&path, "%u ", written->frames[i]);
		assert_true(query_next(&rows));
		assert_int_equal(query_int(&rows, 0), written->row.process_id);
		assert_int_equal(query_int(&rows, 1), written->row.exec_id ?: UNKNOWN);
		assert_int_equal(query_int(&rows, 2), written->row.thread_id ?: UNKNOWN);
		assert_int_equal(query_int(&rows, 3), written->row.time_ns);
		assert_int_equal(query_int(&rows, 4), written->row.weight);
		assert_int_equal(query_int(&rows, 5), written->depth > 0);
		assert_int_equal(query_id(&rows, 6), written->frames[0]);
		assert_string_equal(query_text(&rows, 7) ?: "", text_string(&path));
	}
	assert_false(query_next(&rows));
}

TEST(samples_and_their_stacks_come_back_through_the_reader_and_the_views)
{
	AUTO_FREE struct written_sample *samples = xcalloc(SAMPLES, sizeof(*samples));
	struct writer *writer = start_recording();

	write_samples(writer, samples);

	AUTO_DB struct db *db = open_recording(writer);
	AUTO_STACKS struct stacks *stacks = NULL;

	assert_ok(stacks_load(db, &stacks));

	struct comparison comparison = { samples, stacks };
	AUTO_QUERY struct query nodes = db_query(db, "SELECT id, parent_id FROM stacks");

	assert_ok(stacks_scan(db, stacks, TABLE_OF_SAMPLES, compare_sample, &comparison));
	assert_ptr_equal(comparison.next, samples + SAMPLES);
	compare_views(db, samples);
	for (uint32_t id = 1; id < stacks->nodes.count; id++) {
		assert_true(query_next(&nodes));
		assert_int_equal(query_id(&nodes, 0), id);
		assert_int_equal(query_id(&nodes, 1), stacks->nodes.items[id].parent_id);
	}
}

static struct process_row made_up_process(uint32_t id, int64_t cpu_ns)
{
	return (struct process_row){
		.id = id,
		.parent_id = id / 2,
		.pid = 7,
		.cpu_ns = cpu_ns,
		.start_ns = id % 5 ? (int64_t)id * 1000000007 - (INT64_C(1) << 40) : UNKNOWN,
		.signal = UNKNOWN,
		.exit_code = id % 256,
	};
}

TEST(processes_come_back_from_packed_copies_and_a_change_withdraws_its_copy)
{
	struct writer *writer = start_recording();
	struct process_row row;

	for (uint32_t id = 1; id <= PROCESSES; id++) {
		row = made_up_process(id, id);
		writer_put_process(writer, &row);
	}
	for (int i = 0; i < 3; i++)
		assert_ok(writer_commit(writer));
	row = made_up_process(1, 12345);
	writer_put_process(writer, &row);

	AUTO_DB struct db *db = open_recording(writer);
	struct process_tables tables;

	assert_int_equal(query_number(db, "SELECT sum(block) FROM packed WHERE bytes NOTNULL"), 1);
	assert_int_equal(query_number(db, "SELECT count(*) FROM packed WHERE bytes ISNULL"), 1);
	assert_ok(process_tables_load(db, FOREST_ALL, &tables));
	assert_int_equal(tables.process_count, PROCESSES);
	for (uint32_t id = 1; id <= PROCESSES; id++) {
		const struct process_row *loaded = &tables.processes[id];

		row = made_up_process(id, id == 1 ? 12345 : id);
		assert_true(loaded->parent_id == row.parent_id && loaded->pid == row.pid &&
			    loaded->cpu_ns == row.cpu_ns && loaded->start_ns == row.start_ns &&
			    loaded->signal == row.signal && loaded->exit_code == row.exit_code);
	}
	free(tables.processes);
	free(tables.execs);
	free(tables.tools);
}

TEST(plain_and_quoted_commands_come_back_exactly)
{
	static const struct argv commands[] = {
		{ "cc\0-c\0a.c", 10 }, { "cc -c\0a.c", 10 }, { "cc\0", 4 }, { "cc\0cut", 6 }
	};
	static const char *const arrays[] = { "[\"cc\",\"-c\",\"a.c\"]", "[\"cc -c\",\"a.c\"]",
					      "[\"cc\",\"\"]", "[\"cc\",\"cut\"]" };
	struct writer *writer = start_recording();

	for (uint32_t i = 0; i < ARRAY_SIZE(commands); i++)
		writer_put_exec(writer, &(struct exec_row){ i + 1, 1, i + 1,
							    .command_id = writer_command(
								    writer, commands[i].bytes,
								    commands[i].size) });

	AUTO_DB struct db *db = open_recording(writer);
	AUTO_QUERY struct query execs = db_query(db, "SELECT argv, argv_raw FROM execs");

	for (uint32_t i = 0; i < ARRAY_SIZE(commands); i++) {
		struct argv argv = db_argv(db, i + 1);

		assert_int_equal(argv.size, commands[i].size);
		assert_memory_equal(argv.bytes, commands[i].bytes, argv.size);
		assert_true(query_next(&execs));
		assert_string_equal(query_text(&execs, 0), arrays[i]);
		assert_int_equal(sqlite3_column_bytes(execs.statement, 1), argv.size);
		assert_memory_equal(sqlite3_column_blob(execs.statement, 1), argv.bytes, argv.size);
	}
}

RUN_TESTS(cmocka_unit_test(samples_and_their_stacks_come_back_through_the_reader_and_the_views),
	  cmocka_unit_test(processes_come_back_from_packed_copies_and_a_change_withdraws_its_copy),
	  cmocka_unit_test(plain_and_quoted_commands_come_back_exactly))
