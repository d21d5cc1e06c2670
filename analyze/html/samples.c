/* Thinning samples out, and merging their stacks. */
#include "analyze/html/samples.h"

#include <xxhash.h>

struct thinner {
	struct page_samples *samples;
	const struct forest *forest;
	const struct boxes *boxes;
	struct map latest; /* by box and tool: the number, from 1, of the sample being chosen */
};

/*
 * Each sample in a stride has the same chance to stand for it. Taking the first would show only the
 * start-up of short processes.
 */
static void offer(void *context, const struct sample_row *row)
{
	struct thinner *thinner = context;
	struct page_samples *samples = thinner->samples;
	uint32_t box = thinner->boxes->by_process[row->process_id];
	uint32_t tool_id = forest_exec_tool(thinner->forest, row->exec_id);
	int64_t *number = &map_at(&thinner->latest, map_pair(box, tool_id))->number;

	weights_count(&samples->seen, thinner->forest, row);
	if (!*number || samples->kept.items[*number - 1].merged == samples->stride) {
		vec_push(&samples->kept, (struct page_sample){ .box = box, .tool_id = tool_id });
		*number = samples->kept.count;
	}

	struct page_sample *sample = &samples->kept.items[*number - 1];

	sample->weight += row->weight;
	if (XXH3_64bits(&samples->seen.samples, sizeof(int64_t)) % ++sample->merged == 0) {
		sample->time_ns = MIN(MAX(row->time_ns, 0), thinner->forest->end_ns);
		sample->stack_id = row->stack_id;
	}
}

static int compare_times(const void *a, const void *b)
{
	const struct page_sample *left = a, *right = b;

	return COMPARE(left->time_ns, right->time_ns) ?: COMPARE(left->box, right->box);
}

struct merger {
	struct page_samples *samples;
	const struct stacks *stacks;
	struct phases *phases;
	struct map calls; /* by parent and name */
	uint32_t *function_numbers; /* by merged id, from 1 */
	u32_vec path;
};

static uint32_t call_at(struct merger *merger, struct page_call call)
{
	int64_t *index = &map_at(&merger->calls, map_pair(call.parent, call.name))->number;

	if (!*index) {
		*index = merger->samples->calls.count;
		vec_push(&merger->samples->calls, call);
	}
	return *index;
}

static uint32_t function_index(struct merger *merger, uint32_t stack_id)
{
	uint32_t *number = &merger->function_numbers[stacks_function_id(merger->stacks, stack_id)];

	if (!*number) {
		vec_push(&merger->samples->frame_ids,
			 merger->stacks->nodes.items[stack_id].frame_id);
		*number = merger->samples->frame_ids.count;
	}
	return *number - 1;
}

static void merge_stack(struct merger *merger, struct page_sample *sample)
{
	sample->call = call_at(merger, (struct page_call){ .name = sample->tool_id });
	sample->phase = phases_classify(merger->phases, sample->tool_id, sample->stack_id);
	stack_for_each(id, merger->stacks, sample->stack_id)
		vec_push(&merger->path, id);
	while (merger->path.count) {
		uint32_t id = vec_pop(&merger->path);

		sample->call = call_at(merger, (struct page_call){
						       .parent = sample->call,
						       .name = function_index(merger, id),
						       .phase = phases_classify(
							       merger->phases, sample->tool_id, id),
					       });
	}
}

static void merge_stacks(struct page_samples *samples, const struct stacks *stacks,
			 struct phases *phases)
{
	AUTO_FREE uint32_t *numbers = xcalloc(stacks->functions.count, sizeof(*numbers));
	struct merger merger = { samples, stacks, phases, .function_numbers = numbers };

	vec_push(&samples->calls, (struct page_call){});
	vec_for_each(sample, &samples->kept)
		merge_stack(&merger, sample);
	map_deinit(&merger.calls);
	vec_deinit(&merger.path);
}

static uint32_t choose_stride(const struct scope *scope, int64_t limit)
{
	double expected = 0;

	forest_for_each(process, scope->forest) {
		if (selection_has(&scope->selection, process->id) && process->samples > 0)
			expected += process->samples;
	}
	return MIN(MAX(expected - 1, 0) / limit + 1, UINT32_MAX);
}

struct error *page_samples_read(struct page_samples *samples, struct scope *scope,
				struct phases *phases, const struct boxes *boxes, int64_t limit)
{
	struct thinner thinner = { samples, scope->forest, boxes };

	*samples = (struct page_samples){ .stride = choose_stride(scope, limit) };

	struct error *error = weights_scan(scope, WEIGHT_SAMPLED, offer, &thinner);

	map_deinit(&thinner.latest);
	TRY(error);
	vec_sort(&samples->kept, compare_times);
	merge_stacks(samples, scope->stacks, phases);
	return NULL;
}

void page_samples_deinit(struct page_samples *samples)
{
	weights_deinit(&samples->seen);
	vec_deinit(&samples->kept);
	vec_deinit(&samples->calls);
	vec_deinit(&samples->frame_ids);
}
