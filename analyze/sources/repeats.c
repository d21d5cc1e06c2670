/* Counting the runs of the same work. */
#include "analyze/sources/repeats.h"

#include "toolchain/files.h"

void repeats_add(struct repeats *repeats, const struct text *key, uint32_t id, int64_t cpu_ns)
{
	uint32_t index = dict_at(&repeats->keys, key->items, key->count)->index;

	if (index == repeats->list.count) {
		vec_push(&repeats->list, (struct repeat){ id });
		return;
	}
	vec_push(&repeats->list.items[index].later_ids, id);
	repeats->list.items[index].repeated_ns += cpu_ns;
}

static int compare_costs(const void *a, const void *b)
{
	const struct repeat *left = a, *right = b;

	return COMPARE(right->repeated_ns, left->repeated_ns) ?:
		       COMPARE(left->first_id, right->first_id);
}

void repeats_finish(struct repeats *repeats)
{
	size_t kept = 0;

	dict_deinit(&repeats->keys);
	vec_for_each(repeat, &repeats->list)
		if (repeat->later_ids.count)
			repeats->list.items[kept++] = *repeat;
	repeats->list.count = kept;
	vec_sort(&repeats->list, compare_costs);
}

void repeats_deinit(struct repeats *repeats)
{
	dict_deinit(&repeats->keys);
	vec_for_each(repeat, &repeats->list)
		vec_deinit(&repeat->later_ids);
	vec_deinit(&repeats->list);
}

bool is_compile(const struct steps *steps, const struct process_row *process)
{
	if (!process->source_id || !process->output_id ||
	    steps->places[process->id].role == ROLE_SCHEDULER)
		return false;

	const char *source = db_string(steps->forest->db, process->source_id);

	return source && !file_is_object(source);
}

struct repeats repeats_of_sources(const struct steps *steps)
{
	const struct forest *forest = steps->forest;
	/* By process: it is a compile, or runs within one. */
	AUTO_FREE bool *compiling = xcalloc(forest->process_count + 1, sizeof(*compiling));
	AUTO_TEXT struct text key = {};
	struct repeats repeats = {};

	forest_for_each(process, forest) {
		compiling[process->id] = compiling[process->parent_id] ||
					 is_compile(steps, process);
		if (!compiling[process->id] || compiling[process->parent_id] ||
		    !selection_has(&steps->scope->selection, process->id))
			continue;

		const char *source = db_string(forest->db, process->source_id);

		if (file_is_configure_check(source) || file_is_device(source))
			continue;
		text_truncate(&key, 0);
		text_append(&key, &process->tool_id, sizeof(process->tool_id));
		text_add(&key, source);
		repeats_add(&repeats, &key, process->id, steps->places[process->id].cpu_ns);
	}
	repeats_finish(&repeats);
	return repeats;
}

struct table *repeats_table(const struct steps *steps, const struct repeats *repeats)
{
	static const struct column columns[] = {
		{ "runs", COLUMN_COUNT },
		{ "repeated_ns", COLUMN_DURATION, .title = "cpu after the first" },
		{ "tool", COLUMN_TEXT },
		{ "source", COLUMN_PATH },
		{},
	};
	const struct forest *forest = steps->forest;
	struct table *table = table_create(columns);

	table_set_directory(table, steps->scope->run->cwd);
	vec_for_each(repeat, &repeats->list) {
		table_int(table, repeat_runs(repeat));
		table_int(table, repeat->repeated_ns);
		table_text(table, steps_tool(steps, repeat->first_id));
		table_text(table,
			   db_string(forest->db, forest->processes[repeat->first_id].source_id));
	}
	return table;
}
