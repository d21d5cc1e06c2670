/* Keeping the totals of samples. */
#include "schema/write/totals.h"

static void add_to_list(struct total_list *list, struct sample_total_row added)
{
	uint64_t key = map_pair(added.tool_id * STACK_END_COUNT + added.stack_end,
				added.function_id);
	int64_t *number = &map_at(&list->numbers, key)->number;

	if (*number) {
		list->rows.items[*number - 1].samples += added.samples;
		list->rows.items[*number - 1].weight += added.weight;
	} else {
		vec_push(&list->rows, added);
		*number = list->rows.count;
	}
}

void totals_deinit(struct totals *totals)
{
	vec_deinit(&totals->changes.rows);
	map_deinit(&totals->changes.numbers);
	vec_deinit(&totals->renamable.rows);
	map_deinit(&totals->renamable.numbers);
	map_deinit(&totals->first_functions);
}

void totals_add(struct totals *totals, struct sample_total_row sample, uint32_t frame_id)
{
	const union map_value *first = map_find(&totals->first_functions, frame_id);

	add_to_list(&totals->changes, sample);
	if (first && first->number == sample.function_id) {
		sample.function_id = frame_id;
		add_to_list(&totals->renamable, sample);
	}
}

void totals_expect_rename(struct totals *totals, uint32_t frame_id, uint32_t function_id)
{
	map_at(&totals->first_functions, frame_id)->number = function_id;
}

void totals_follow_renames(struct totals *totals, const uint32_t *function_of_frame)
{
	vec_for_each(counted, &totals->renamable.rows) {
		uint32_t frame_id = counted->function_id;
		uint32_t first = map_find(&totals->first_functions, frame_id)->number;
		struct sample_total_row moved = *counted;

		if (!moved.samples || function_of_frame[frame_id] == first)
			continue;
		moved.function_id = function_of_frame[frame_id];
		add_to_list(&totals->changes, moved);
		add_to_list(&totals->changes,
			    (struct sample_total_row){ moved.tool_id, first, moved.stack_end,
						       -moved.samples, -moved.weight });
		counted->samples = counted->weight = 0;
	}
}

void totals_clear_changes(struct totals *totals)
{
	totals->changes.rows.count = 0;
	map_clear(&totals->changes.numbers);
}
