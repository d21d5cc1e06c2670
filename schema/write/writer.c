/* Writing a recording: giving ids to strings, frames and stacks, and laying rows out as columns. */
#include "schema/write/writer.h"

#include "base/dict.h"
#include "base/escape.h"
#include "base/units.h"
#include "schema/argv_json.h"
#include "schema/read/db.h"
#include "schema/write/batch.h"
#include "schema/write/masker.h"
#include "schema/write/packer.h"
#include "schema/write/stack_tree.h"
#include "schema/write/totals.h"

/* A cache that grows past these starts again, which costs only some repeated rows. */
#define MAX_CACHED_BYTES (2 * MIB)
#define MAX_CACHED_STRINGS 24576

/* Rows that wait for a commit are a backlog at the first size. After an error they are given up at
 * the second. */
#define BACKLOG_BYTES (48 * MIB)
#define MAX_WAITING_BYTES (64 * MIB)

enum { SAMPLE_COLUMNS = 7, FILE_ACCESS_COLUMNS = 5 };

/* Gives each distinct key the next id. */
struct ids {
	struct dict by_key;
	uint32_t last;
};

struct writer {
	struct store *store;
	struct masker *masker; /* or NULL */
	struct ids strings, commands; /* bounded */
	struct ids tools, modules, functions, frames; /* grow only with the code that ran */
	struct stack_tree stacks;
	u32_vec path; /* scratch */
	struct packer processes, execs;
	struct batch samples, file_accesses;
	struct error *failure; /* that made it give rows up */
	u32_vec function_of_frame;
	string_vec symbols_of_module;
	struct totals totals;
	bool renamed; /* a frame, since the last commit */
	struct text key;
};

static int64_t id_or_null(uint32_t id)
{
	return id ? id : UNKNOWN;
}

#define NUMBER(value) ((struct cell){ .number = (value) })
#define ID(id) NUMBER(id_or_null(id))
#define STRING(string) ((struct cell){ .number = UNKNOWN, .bytes = (string) })

static void put_row(struct writer *writer, enum store_table table, const struct cell *cells,
		    size_t count)
{
	if (writer->masker)
		masker_put(writer->masker, table, cells, count);
	else
		store_put(writer->store, table, cells, count);
}

#define PUT(writer, table, ...)                                     \
	do {                                                        \
		const struct cell cells_[] = { __VA_ARGS__ };       \
		put_row(writer, table, cells_, ARRAY_SIZE(cells_)); \
	} while (0)

struct error *writer_create(const char *path, struct writer **out)
{
	struct store *store;

	TRY(store_create(path, &store));
	*out = NEW(struct writer);
	(*out)->store = store;
	(*out)->processes.table = "process";
	(*out)->execs.table = "exec";
	(*out)->samples = (struct batch){ TABLE_SAMPLE, SAMPLE_COLUMNS };
	(*out)->file_accesses = (struct batch){ TABLE_FILE_ACCESS, FILE_ACCESS_COLUMNS };
	return NULL;
}

void writer_watch_secrets(struct writer *writer, struct secrets *secrets, bool masks)
{
	writer->masker = masker_create(writer->store, secrets, masks);
}

void writer_destroy(struct writer *writer)
{
	struct ids *all[] = { &writer->strings, &writer->commands,  &writer->tools,
			      &writer->modules, &writer->functions, &writer->frames };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		dict_deinit(&all[i]->by_key);
	if (writer->masker)
		masker_destroy(writer->masker);
	store_destroy(writer->store);
	stack_tree_deinit(&writer->stacks);
	vec_deinit(&writer->path);
	vec_deinit(&writer->processes.blocks);
	vec_deinit(&writer->execs.blocks);
	vec_deinit(&writer->samples.values);
	vec_deinit(&writer->file_accesses.values);
	error_destroy(writer->failure);
	totals_deinit(&writer->totals);
	vec_deinit(&writer->function_of_frame);
	string_vec_deinit(&writer->symbols_of_module);
	vec_deinit(&writer->key);
	free(writer);
}

struct error *writer_commit(struct writer *writer)
{
	if (TAKE(writer->renamed, false))
		totals_follow_renames(&writer->totals, writer->function_of_frame.items);
	vec_for_each(total, &writer->totals.changes.rows)
		PUT(writer, TABLE_SAMPLE_TOTAL, NUMBER(total->tool_id), NUMBER(total->function_id),
		    NUMBER(total->stack_end), NUMBER(total->samples), NUMBER(total->weight));
	totals_clear_changes(&writer->totals);
	batch_flush(&writer->samples, writer->store);
	batch_flush(&writer->file_accesses, writer->store);
	if (!writer->failure) {
		struct error *error = store_commit(writer->store);

		if (!store_waiting_bytes(writer->store)) {
			packer_copy_settled(&writer->processes, writer->store);
			packer_copy_settled(&writer->execs, writer->store);
		}
		if (!error || store_waiting_bytes(writer->store) < MAX_WAITING_BYTES)
			return error;
		writer->failure = error;
	}
	store_drop_waiting(writer->store);
	return error_new("%s", writer->failure->message);
}

bool writer_is_backlogged(const struct writer *writer)
{
	return writer->failure || store_waiting_bytes(writer->store) > BACKLOG_BYTES;
}

void writer_salvage(struct writer *writer, const struct run_row *run)
{
	store_drop_waiting(writer->store);
	writer_put_run(writer, run);
	error_destroy(store_commit(writer->store));
}

bool writer_seal(struct writer *writer)
{
	return store_seal(writer->store) && (!writer->masker || masker_finish(writer->masker));
}

struct error *writer_move(struct writer *writer, const char *path)
{
	TRY(store_move(writer->store, path));
	if (writer->masker && !masker_finish(writer->masker))
		return error_new("cannot mask the secrets in its first rows");
	return NULL;
}

struct error *writer_open_for_reading(struct writer *writer, const char *name, struct db **out)
{
	struct error *error = writer_commit(writer);
	sqlite3 *sqlite = error ? NULL : store_take_connection(writer->store);

	writer_destroy(writer);
	return error ?: db_adopt(name, sqlite, out);
}

struct error *writer_finish(struct writer *writer)
{
	struct error *error = writer_commit(writer);

	if (!writer_seal(writer) && !error)
		error = error_new("another program has the recording open");
	writer_destroy(writer);
	return error;
}

/* Leaves the key's id in *id, and returns whether it is new. */
static bool ids_assign(struct ids *ids, const void *key, size_t size, uint32_t *id)
{
	struct dict_entry *entry = dict_at(&ids->by_key, key, size);
	bool is_new = !entry->value.number;

	if (is_new)
		entry->value.number = ++ids->last;
	*id = entry->value.number;
	return is_new;
}

static void ids_bound(struct ids *ids)
{
	if (ids->by_key.key_bytes > MAX_CACHED_BYTES ||
	    ids->by_key.entries.count >= MAX_CACHED_STRINGS)
		dict_deinit(&ids->by_key);
}

static uint32_t put_name(struct writer *writer, enum store_table table, struct ids *ids,
			 const char *name)
{
	uint32_t id = 0;

	if (name && ids_assign(ids, name, strlen(name), &id))
		PUT(writer, table, ID(id), STRING(name));
	return id;
}

uint32_t writer_string(struct writer *writer, const char *string)
{
	ids_bound(&writer->strings);
	return put_name(writer, TABLE_STRING, &writer->strings, string);
}

uint32_t writer_tool(struct writer *writer, const char *name)
{
	if (!name)
		return 0;
	/* Repaired first, so that two names that are stored alike are one tool. */
	text_truncate(&writer->key, 0);
	escape_utf8(&writer->key, name);
	return put_name(writer, TABLE_TOOL, &writer->tools, writer->key.items);
}

/* `arguments` ends in a NUL even if it was cut. */
static void put_command(struct writer *writer, uint32_t id, const char *arguments, size_t size)
{
	struct text *cmdline = &writer->key;

	text_truncate(cmdline, 0);
	escape_shell_command(cmdline, arguments, size);
	/* Quoting a word makes it longer. */
	if (!arguments[size - 1] && cmdline->count == size - 1) {
		PUT(writer, TABLE_COMMAND, ID(id), STRING(text_string(cmdline)), STRING(NULL),
		    STRING(NULL), NUMBER(true));
		return;
	}

	AUTO_FREE char *array = argv_as_json(arguments, size);

	PUT(writer, TABLE_COMMAND, ID(id), STRING(text_string(cmdline)), STRING(array),
	    { .bytes = arguments, .blob_size = size }, NUMBER(false));
}

uint32_t writer_command(struct writer *writer, const char *argv_raw, size_t size)
{
	uint32_t id = 0;

	ids_bound(&writer->commands);
	if (argv_raw && size && ids_assign(&writer->commands, argv_raw, size, &id))
		put_command(writer, id, vec_last(&writer->commands.by_key.entries)->key, size);
	return id;
}

uint32_t writer_command_line(struct writer *writer, const char *cmdline)
{
	uint32_t id = 0;

	ids_bound(&writer->commands);
	if (cmdline && ids_assign(&writer->commands, cmdline, strlen(cmdline), &id))
		PUT(writer, TABLE_COMMAND, ID(id), STRING(cmdline), STRING(NULL), STRING(NULL),
		    NUMBER(false));
	return id;
}

uint32_t writer_module(struct writer *writer, const char *path, const char *identity,
		       const char *build_id, const char *symbols)
{
	uint32_t id;

	text_truncate(&writer->key, 0);
	text_printf(&writer->key, "%s\n%s", identity ?: "", path ?: "");

	bool is_new = ids_assign(&writer->modules, writer->key.items, writer->key.count, &id);

	if (is_new)
		vec_resize(&writer->symbols_of_module, id + 1);

	char **stored = &writer->symbols_of_module.items[id];

	if (is_new || !string_equal(*stored, symbols)) {
		free(*stored);
		*stored = xstrdup(symbols);
		PUT(writer, TABLE_MODULE, ID(id), STRING(path), STRING(build_id), STRING(symbols));
	}
	return id;
}

uint32_t writer_function(struct writer *writer, const char *name, uint32_t module_id)
{
	uint32_t id;

	text_truncate(&writer->key, 0);
	text_append(&writer->key, &module_id, sizeof(module_id));
	text_add(&writer->key, name ?: "");
	if (ids_assign(&writer->functions, writer->key.items, writer->key.count, &id))
		PUT(writer, TABLE_FUNCTION, ID(id), STRING(name), ID(module_id));
	return id;
}

static void put_frame(struct writer *writer, uint32_t id, const struct frame_row *frame)
{
	PUT(writer, TABLE_FRAME, ID(id), ID(frame->function_id), ID(frame->file_id),
	    ID(frame->line), NUMBER(frame->inlined), NUMBER(frame->kind), ID(frame->last_line),
	    ID(frame->first_line));
	vec_resize(&writer->function_of_frame, writer->frames.last + 1);
	writer->function_of_frame.items[id] = frame->function_id;
}

uint32_t writer_frame(struct writer *writer, const struct frame_row *frame)
{
	uint32_t id;

	if (ids_assign(&writer->frames, frame, sizeof(*frame), &id))
		put_frame(writer, id, frame);
	return id;
}

uint32_t writer_provisional_frame(struct writer *writer, const struct frame_row *frame)
{
	uint32_t id = ++writer->frames.last;

	put_frame(writer, id, frame);
	totals_expect_rename(&writer->totals, id, frame->function_id);
	return id;
}

void writer_rename_frame(struct writer *writer, uint32_t frame_id, const struct frame_row *frame)
{
	put_frame(writer, frame_id, frame);
	writer->renamed = true;
}

void writer_extend_stack(struct writer *writer, uint32_t parent, const uint32_t *frame_ids,
			 size_t count, uint32_t *nodes)
{
	stack_tree_extend(&writer->stacks, writer->store, parent, frame_ids, count, nodes);
}

uint32_t writer_stack(struct writer *writer, const uint32_t *frame_ids, size_t count)
{
	u32_vec *path = &writer->path;

	vec_reserve(path, count);
	for (size_t i = 0; i < count; i++)
		path->items[i] = frame_ids[count - 1 - i];
	writer_extend_stack(writer, 0, path->items, count, path->items);
	return count ? path->items[count - 1] : 0;
}

void writer_put_run(struct writer *writer, const struct run_row *run)
{
	PUT(writer, TABLE_RECORDING, ID(1), STRING(run->run_id), STRING(run->version),
	    STRING(run->command), STRING(run->cwd), STRING(run->started_at), STRING(run->host),
	    STRING(run->kernel), STRING(run->arch), NUMBER(run->cpus), NUMBER(run->wall_ns),
	    NUMBER(run->exit_code), NUMBER(run->signal), STRING(run->state), STRING(run->capture),
	    STRING(run->sampler), STRING(run->event), NUMBER(run->frequency_hz),
	    NUMBER(run->lost_records), NUMBER(run->recorder_cpu_ns), NUMBER(run->command_cpu_ns),
	    NUMBER(run->memory_bytes), NUMBER(run->attached_pid), NUMBER(run->kernel_sampled),
	    NUMBER(run->files_recorded), NUMBER(run->off_cpu_recorded),
	    { .number = UNKNOWN, .real = run->cpu_quota }, NUMBER(run->throttled_ns),
	    NUMBER(run->memory_limit_bytes), NUMBER(run->oom_kills), STRING(run->cpu_model),
	    NUMBER(run->started_unix_ns));
}

void writer_add_label(struct writer *writer, const char *name, const char *value)
{
	PUT(writer, TABLE_LABEL, STRING(name), STRING(value));
}

void writer_put_process(struct writer *writer, const struct process_row *row)
{
	packer_note_change(&writer->processes, writer->store, row->id);
	PUT(writer, TABLE_PROCESS, ID(row->id), ID(row->parent_id), NUMBER(row->depth),
	    NUMBER(row->pid), NUMBER(row->start_ns), NUMBER(row->end_ns), NUMBER(row->cpu_ns),
	    NUMBER(row->user_ns), ID(row->tool_id), ID(row->command_id), NUMBER(row->max_rss_bytes),
	    NUMBER(row->samples), ID(row->fork_tool_id), NUMBER(row->fork_cpu_ns),
	    NUMBER(row->fork_user_ns), NUMBER(row->execs), NUMBER(row->partial),
	    NUMBER(row->exit_code), NUMBER(row->signal), NUMBER(row->threads),
	    NUMBER(row->queued_ns), NUMBER(row->read_bytes), NUMBER(row->write_bytes),
	    ID(row->exe_id), ID(row->cwd_id), ID(row->source_id), ID(row->output_id),
	    NUMBER(row->held_ns), NUMBER(row->oom_killed), ID(row->target_id),
	    ID(row->origin_file_id), ID(row->origin_line), ID(row->rule_id), ID(row->cache),
	    ID(row->origin_variable_id));
}

void writer_put_exec(struct writer *writer, const struct exec_row *row)
{
	packer_note_change(&writer->execs, writer->store, row->id);
	PUT(writer, TABLE_EXEC, ID(row->id), ID(row->process_id), ID(row->tool_id),
	    NUMBER(row->cpu_ns), NUMBER(row->user_ns), NUMBER(row->seq), NUMBER(row->start_ns),
	    ID(row->command_id), ID(row->exe_id), ID(row->cwd_id), ID(row->resolved_command_id),
	    ID(row->variables_id), ID(row->response_files_id), ID(row->environment_id));
}

void writer_put_thread(struct writer *writer, const struct thread_row *row)
{
	PUT(writer, TABLE_THREAD, ID(row->id), ID(row->process_id), NUMBER(row->tid),
	    ID(row->name_id), NUMBER(row->start_ns), NUMBER(row->end_ns), NUMBER(row->cpu_ns));
}

void writer_add_sample(struct writer *writer, const struct sample_row *sample, uint32_t tool_id,
		       uint32_t leaf_frame_id)
{
	uint32_t function_id = leaf_frame_id ? writer->function_of_frame.items[leaf_frame_id] : 0;
	const int64_t row[SAMPLE_COLUMNS] = { sample->process_id, sample->exec_id,
					      sample->stack_id,	  sample->weight,
					      sample->time_ns,	  sample->thread_id,
					      sample->stack_end };

	batch_add(&writer->samples, writer->store, row);
	totals_add(&writer->totals,
		   (struct sample_total_row){ tool_id, function_id, sample->stack_end, 1,
					      sample->weight },
		   leaf_frame_id);
}

void writer_add_wait(struct writer *writer, const struct sample_row *row)
{
	PUT(writer, TABLE_WAIT, ID(row->process_id), ID(row->exec_id), ID(row->stack_id),
	    NUMBER(row->weight), NUMBER(row->time_ns), ID(row->thread_id), NUMBER(row->stack_end));
}

void writer_put_wait_cause(struct writer *writer, const struct wait_cause_row *row)
{
	PUT(writer, TABLE_WAIT_CAUSE, ID(row->id), ID(row->process_id), ID(row->thread_id),
	    NUMBER(row->start_ns), NUMBER(row->wait_ns), NUMBER(row->kind), ID(row->object_id),
	    ID(row->holder_pid), ID(row->holder_name_id), ID(row->holder_id));
}

void writer_add_code_sample(struct writer *writer, const struct sample_row *row)
{
	PUT(writer, TABLE_CODE_SAMPLE, ID(row->process_id), ID(row->exec_id), ID(row->stack_id),
	    NUMBER(row->weight), NUMBER(row->time_ns), ID(row->thread_id), NUMBER(row->stack_end),
	    NUMBER(row->wall_ns));
}

void writer_add_gauge(struct writer *writer, uint32_t process_id, int64_t time_ns, int64_t cpu_ns,
		      int64_t rss_bytes)
{
	PUT(writer, TABLE_GAUGE, ID(process_id), NUMBER(time_ns), NUMBER(cpu_ns),
	    NUMBER(rss_bytes));
}

void writer_add_counter(struct writer *writer, uint32_t process_id, const char *name, int64_t value,
			bool scaled)
{
	PUT(writer, TABLE_COUNTER, ID(process_id), ID(writer_string(writer, name)), NUMBER(value),
	    NUMBER(scaled));
}

void writer_add_file(struct writer *writer, uint32_t process_id, int64_t time_ns, const char *path,
		     enum file_access access, const char *old_path)
{
	uint32_t path_id = writer_string(writer, path);
	const int64_t row[FILE_ACCESS_COLUMNS] = { process_id, time_ns, path_id, access,
						   writer_string(writer, old_path) };

	batch_add(&writer->file_accesses, writer->store, row);
}

void writer_add_fact(struct writer *writer, const struct fact_row *row)
{
	PUT(writer, TABLE_FILE_FACT, ID(row->process_id), NUMBER(row->kind), ID(row->output_id),
	    ID(row->input_id), NUMBER(row->modified_ns), NUMBER(row->hash));
}

void writer_add_note(struct writer *writer, int64_t time_ns, const char *kind, const char *message)
{
	PUT(writer, TABLE_NOTE, ID(0), NUMBER(time_ns), STRING(kind), STRING(message));
}
