/*
 * Writing a recording. One thread uses a writer at a time.
 *
 * A writer never stops its caller: rows wait in memory until a commit succeeds. Strings may hold
 * any bytes; they are stored as valid UTF-8.
 */
#pragma once

#include "base/error.h"
#include "schema/facts.h"
#include "schema/rows.h"

struct db;
struct secrets;
struct writer;

/* Lays out the schema in the empty or missing file at `path`, or in memory if that is NULL. */
struct error *writer_create(const char *path, struct writer **out);

/* Call it before the first row. It takes `secrets` over; masker.h says what becomes of them. */
void writer_watch_secrets(struct writer *writer, struct secrets *secrets, bool masks);

/*
 * Makes all rows so far visible to readers, and safe from a kill of this process. Another program's
 * lock only puts that off until a later commit. So does an error, until too much is waiting: from
 * then on nothing is stored, and every commit fails.
 */
struct error *writer_commit(struct writer *writer);

/* Whether so much waits for a commit that the caller should leave out what it can. */
bool writer_is_backlogged(const struct writer *writer);

/* After a failure, tries to add just this row to what was committed. Nothing else may follow. */
void writer_salvage(struct writer *writer, const struct run_row *run);

/* Ends a recording in memory: destroys the writer, and opens what it wrote under `name`. */
struct error *writer_open_for_reading(struct writer *writer, const char *name, struct db **out);

/* Commits, leaves a single file that opens on read-only media, and destroys the writer. */
struct error *writer_finish(struct writer *writer);

/*
 * writer_finish in parts, after a last commit. Sealing fails while another program has the
 * recording open or locked. Moving it to the empty file `path` works even then, or if the original
 * was deleted, and leaves it sealed.
 */
bool writer_seal(struct writer *writer);
struct error *writer_move(struct writer *writer, const char *path);
void writer_destroy(struct writer *writer);

/* Each returns the id of its row, which it adds if need be. NULL gives 0. */
uint32_t writer_string(struct writer *writer, const char *string);
uint32_t writer_tool(struct writer *writer, const char *name);
uint32_t writer_command(struct writer *writer, const char *argv_raw, size_t size);

/* For a command of which only a line of text is known, and not the separate arguments. */
uint32_t writer_command_line(struct writer *writer, const char *cmdline);

/* `identity` tells apart the binaries that one path has held. `symbols` may change later. */
uint32_t writer_module(struct writer *writer, const char *path, const char *identity,
		       const char *build_id, const char *symbols);
uint32_t writer_function(struct writer *writer, const char *name, uint32_t module_id);
uint32_t writer_frame(struct writer *writer, const struct frame_row *frame);

/*
 * For code whose name may come after its samples, as from a JIT compiler: a frame that is shared
 * with no other, and may be given another function once.
 */
uint32_t writer_provisional_frame(struct writer *writer, const struct frame_row *frame);
void writer_rename_frame(struct writer *writer, uint32_t frame_id, const struct frame_row *frame);

/* Returns the node for a call path, given from the leaf to the root; or 0 for an empty one. */
uint32_t writer_stack(struct writer *writer, const uint32_t *frame_ids, size_t count);

/*
 * Extends the path that ends at `parent`, or at 0 for none, by frames given from the outermost
 * inwards. Leaves each frame's node in `nodes`. A node stays valid as a parent for ever.
 */
void writer_extend_stack(struct writer *writer, uint32_t parent, const uint32_t *frame_ids,
			 size_t count, uint32_t *nodes);

/* Each adds the row, or replaces the one with its id. */
void writer_put_run(struct writer *writer, const struct run_row *run);
void writer_put_process(struct writer *writer, const struct process_row *row);
void writer_put_exec(struct writer *writer, const struct exec_row *row);
void writer_put_thread(struct writer *writer, const struct thread_row *row);
void writer_put_wait_cause(struct writer *writer, const struct wait_cause_row *row);

/* `tool_id` is that of the sample's exec, and `leaf_frame_id` that of its stack's node. */
void writer_add_sample(struct writer *writer, const struct sample_row *sample, uint32_t tool_id,
		       uint32_t leaf_frame_id);
void writer_add_label(struct writer *writer, const char *name, const char *value);
void writer_add_wait(struct writer *writer, const struct sample_row *row);
void writer_add_code_sample(struct writer *writer, const struct sample_row *row);
void writer_add_gauge(struct writer *writer, uint32_t process_id, int64_t time_ns, int64_t cpu_ns,
		      int64_t rss_bytes);
void writer_add_counter(struct writer *writer, uint32_t process_id, const char *name, int64_t value,
			bool scaled);
void writer_add_file(struct writer *writer, uint32_t process_id, int64_t time_ns, const char *path,
		     enum file_access access, const char *old_path);
void writer_add_fact(struct writer *writer, const struct fact_row *row);
void writer_add_note(struct writer *writer, int64_t time_ns, const char *kind, const char *message);
