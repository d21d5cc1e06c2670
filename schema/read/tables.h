/* Typed readers of the tables that need no more than a list of their rows. */
#pragma once

#include "base/vec.h"
#include "schema/read/db.h"

typedef VEC(struct thread_row) thread_row_vec;
typedef VEC(struct gauge_row) gauge_row_vec;
typedef VEC(struct wait_cause_row) wait_cause_row_vec;
typedef VEC(struct note_row) note_row_vec;
typedef VEC(struct sample_total_row) sample_total_row_vec;

/*
 * Each adds all rows to a list, which the caller frees even after an error. Ids are as the file has
 * them, so check one before using it as an index.
 */
struct error *threads_load(struct db *db, thread_row_vec *rows); /* in the order of ids */
struct error *gauges_load(struct db *db, gauge_row_vec *rows); /* in time order */

/* In no useful order. Each kind is valid, no time is negative, and no end overflows. */
struct error *wait_causes_load(struct db *db, wait_cause_row_vec *rows);

/* In the order in which they were made. A message is never NULL. Texts last as long as the db. */
struct error *notes_load(struct db *db, note_row_vec *rows);

/* Each stack_end is valid, and the figures are not negative and add up without overflow. */
struct error *sample_totals_load(struct db *db, sample_total_row_vec *rows);

/* Visits each file access in time order. Its `access` is valid. */
typedef void file_visitor(void *context, const struct file_row *row);
struct error *files_scan(struct db *db, file_visitor *visit, void *context);

/* Visits the text behind each id that db_string takes. One text may have several ids. */
typedef void string_visitor(void *context, uint32_t id, const char *text);
struct error *strings_scan(struct db *db, string_visitor *visit, void *context);

/* The highest such id. However damaged the file, an array of this many items is not vast. */
struct error *strings_last_id(struct db *db, uint32_t *last_id);

/* For a few lookups, where loading the whole table would cost too much. NULL if not known. */
const char *db_function_name(struct db *db, uint32_t function_id);
const char *db_exec_exe(struct db *db, uint32_t exec_id);
