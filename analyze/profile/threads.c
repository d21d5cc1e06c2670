/* The profile by thread. */
#include "analyze/profile/tables.h"

#include "schema/read/tables.h"

struct thread_weight {
	uint32_t thread_id, process_id, tool_id, name_id;
	int64_t tid, samples, weight;
};

struct threads {
	const struct forest *forest;
	struct weights *weights;
	struct map numbers; /* from process and thread id to a place in `rows`, from 1 */
	VEC(struct thread_weight) rows;
};

static void threads_deinit(struct threads *threads)
{
	map_deinit(&threads->numbers);
	vec_deinit(&threads->rows);
}

static void add_sample(void *context, const struct sample_row *sample)
{
	struct threads *threads = context;
	int64_t *number =
		&map_at(&threads->numbers, map_pair(sample->process_id, sample->thread_id))->number;

	if (!*number) {
		vec_push(&threads->rows,
			 (struct thread_weight){ sample->thread_id, sample->process_id,
						 .tid = UNKNOWN });
		*number = threads->rows.count;
	}

	struct thread_weight *row = &threads->rows.items[*number - 1];

	row->tool_id = forest_exec_tool(threads->forest, sample->exec_id);
	row->samples++;
	row->weight += sample->weight;
	weights_count(threads->weights, threads->forest, sample);
}

static struct error *load_names(struct db *db, struct threads *threads)
{
	AUTO_VEC thread_row_vec all = {};

	TRY(threads_load(db, &all));
	vec_for_each(thread, &all) {
		const union map_value *number = map_find(&threads->numbers,
							 map_pair(thread->process_id, thread->id));

		if (number) {
			threads->rows.items[number->number - 1].tid = thread->tid;
			threads->rows.items[number->number - 1].name_id = thread->name_id;
		}
	}
	return NULL;
}

static int compare_weights(const void *a, const void *b)
{
	const struct thread_weight *left = a, *right = b;

	return COMPARE(right->weight, left->weight) ?: COMPARE(left->thread_id, right->thread_id);
}

static struct table *create_table(const struct weights *weights)
{
	static const struct column columns[] = {
		{ "self_percent", COLUMN_PERCENT },
		{ "samples", COLUMN_COUNT },
		{ "process_id", COLUMN_INTEGER, FOR_PROGRAMS },
		{ "pid", COLUMN_INTEGER },
		{ "tid", COLUMN_INTEGER },
		{ "tool", COLUMN_TEXT },
		{ "thread", COLUMN_TEXT },
	};
	struct table *table = table_create(NULL);

	weights_add_column(table, weights, "self");
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		table_add_column(table, columns[i]);
	return table;
}

struct error *threads_table(struct scope *scope, struct weights *weights, struct table **out)
{
	AUTO(threads_deinit) struct threads threads = { scope->forest, weights };

	weights->in_ns = weights_are_time(scope, weights->kind);
	TRY(weights_scan(scope, weights->kind, add_sample, &threads));
	TRY(load_names(scope->db, &threads));
	vec_sort(&threads.rows, compare_weights);
	*out = create_table(weights);
	vec_for_each(row, &threads.rows) {
		const struct process_row *process = &scope->forest->processes[row->process_id];

		table_int(*out, row->weight);
		table_percent(*out, row->weight, weights->total);
		table_int(*out, row->samples);
		table_int(*out, row->process_id ? row->process_id : UNKNOWN);
		table_int(*out, row->process_id ? process->pid : UNKNOWN);
		table_int(*out, row->tid);
		table_text(*out, scope->forest->tools[row->tool_id]);
		table_text(*out, db_string(scope->db, row->name_id));
	}
	return NULL;
}
