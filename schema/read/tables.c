/* Reading threads, gauges, notes, totals, file accesses and strings. */
#include "schema/read/tables.h"

#include "schema/read/scan.h"

static uint32_t any_id(int64_t id)
{
	return valid_id(id, UINT32_MAX);
}

static struct error *add_thread(void *context, const int64_t *row)
{
	vec_push((thread_row_vec *)context,
		 (struct thread_row){ any_id(row[0]), any_id(row[1]), any_id(row[2]),
				      any_id(row[3]), row[4], row[5], row[6] });
	return NULL;
}

struct error *threads_load(struct db *db, thread_row_vec *rows)
{
	return db_scan_integers(db, "thread",
				"id, process_id, tid, name_id, start_ns, end_ns, cpu_ns",
				add_thread, rows);
}

static struct error *add_gauge(void *context, const int64_t *row)
{
	vec_push((gauge_row_vec *)context,
		 (struct gauge_row){ any_id(row[0]), row[1], row[2], row[3] });
	return NULL;
}

struct error *gauges_load(struct db *db, gauge_row_vec *rows)
{
	return db_scan_integers(db, "gauge", "process_id, time_ns, cpu_ns, rss_bytes", add_gauge,
				rows);
}

static struct error *add_wait_cause(void *context, const int64_t *row)
{
	int64_t start_ns = row[3], wait_ns = row[4];

	if (start_ns >= 0 && wait_ns >= 0 && wait_ns < INT64_MAX - start_ns)
		vec_push((wait_cause_row_vec *)context,
			 (struct wait_cause_row){
				 any_id(row[0]), any_id(row[1]), any_id(row[2]), start_ns, wait_ns,
				 valid_id(row[5], CAUSE_KIND_COUNT), any_id(row[6]), any_id(row[7]),
				 any_id(row[8]), any_id(row[9]) });
	return NULL;
}

struct error *wait_causes_load(struct db *db, wait_cause_row_vec *rows)
{
	return db_scan_integers(db, "wait_cause",
				"id, process_id, thread_id, start_ns, wait_ns, kind, object_id, "
				"holder_pid, holder_name_id, holder_id",
				add_wait_cause, rows);
}

struct error *notes_load(struct db *db, note_row_vec *rows)
{
	AUTO_QUERY struct query query = db_query(
		db, "SELECT time_ns, kind, message FROM note WHERE message NOTNULL ORDER BY id");

	while (query_next(&query))
		vec_push(rows, (struct note_row){ query_int(&query, 0),
						  db_keep_text(db, query_text(&query, 1)),
						  db_keep_text(db, query_text(&query, 2) ?: "") });
	return query_error(&query);
}

struct error *sample_totals_load(struct db *db, sample_total_row_vec *rows)
{
	AUTO_QUERY struct query query = db_query(
		db, "SELECT tool_id, function_id, stack_end, samples, weight FROM sample_total");

	for (int64_t room = INT64_MAX / 4; query_next(&query);) {
		uint32_t stack_end = query_id(&query, 2);
		int64_t samples = query_int(&query, 3), weight = query_int(&query, 4);
		int64_t larger = MAX(samples, weight);

		if (stack_end >= STACK_END_COUNT || samples < 0 || known_or(weight, 0) < 0 ||
		    larger > room)
			return db_damaged(db, "a total of samples is out of range");
		room -= larger;
		vec_push(rows, (struct sample_total_row){ query_id(&query, 0), query_id(&query, 1),
							  stack_end, samples, weight });
	}
	return query_error(&query);
}

struct file_scan {
	file_visitor *visit;
	void *context;
};

static struct error *visit_file(void *context, const int64_t *row)
{
	const struct file_scan *scan = context;

	if ((uint64_t)row[3] < FILE_ACCESS_COUNT)
		scan->visit(scan->context, &(struct file_row){ any_id(row[0]), any_id(row[2]),
							       any_id(row[4]), row[3], row[1] });
	return NULL;
}

struct error *files_scan(struct db *db, file_visitor *visit, void *context)
{
	return db_scan_batches(
		db, "file_access",
		"process_id, time_ns, path_id, access, old_path_id, batch, process_to, time_to, path_to, access_to, old_path_to",
		visit_file, &(struct file_scan){ visit, context });
}

struct string_scan {
	string_visitor *visit;
	void *context;
};

static struct error *visit_string(void *context, sqlite3_value **row)
{
	const struct string_scan *scan = context;
	uint32_t id = any_id(value_int(row[0]));
	const char *text = (const char *)sqlite3_value_text(row[1]);

	if (id && text)
		scan->visit(scan->context, id, text);
	return NULL;
}

struct error *strings_scan(struct db *db, string_visitor *visit, void *context)
{
	return db_scan(db, "string", "id, text", visit_string,
		       &(struct string_scan){ visit, context });
}

struct error *strings_last_id(struct db *db, uint32_t *last_id)
{
	AUTO_QUERY struct query query = db_query(db,
						 "SELECT min((SELECT max(id) FROM string),"
						 " (SELECT count(*) FROM string) * 16 + 65536)");

	*last_id = query_next(&query) ? any_id(query_int(&query, 0)) : 0;
	return query_error(&query);
}

static const char *look_up_text(struct db *db, const char *sql, uint32_t id)
{
	AUTO_QUERY struct query query = db_query(db, sql);

	query_bind_int(&query, 1, id);
	return query_next(&query) ? db_keep_text(db, query_text(&query, 0)) : NULL;
}

const char *db_function_name(struct db *db, uint32_t function_id)
{
	return look_up_text(db, "SELECT name FROM function WHERE id = ?", function_id);
}

const char *db_exec_exe(struct db *db, uint32_t exec_id)
{
	return look_up_text(db, "SELECT exe FROM execs WHERE id = ?", exec_id);
}
