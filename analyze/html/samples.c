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
	uint32_t *function_numbers; /* by frame id, from 1 */
	struct dict functions; /* in the order of samples.frame_ids */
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

/* The user's functions may share a name across files, and `code` keeps them apart too. */
static uint32_t function_index(struct merger *merger, uint32_t stack_id)
{
	uint32_t frame_id = merger->stacks->nodes.items[stack_id].frame_id;
	const struct frame_row *frame = &merger->stacks->frames.items[frame_id];
	uint32_t *number = &merger->function_numbers[frame_id];

	if (*number)
		return *number - 1;

	bool by_file = frame->kind == FRAME_FUNCTION || frame->kind == FRAME_SCRIPT;
	const uint32_t key[] = { stacks_function_id(merger->stacks, stack_id),
				 merger->samples->kind == WEIGHT_CODE ? frame->kind : 0,
				 by_file ? frame->file_id : 0 };

	*number = dict_at(&merger->functions, key, sizeof(key))->index + 1;
	if (*number > merger->samples->frame_ids.count)
		vec_push(&merger->samples->frame_ids, frame_id);
	return *number - 1;
}

static uint32_t phase_at(const struct merger *merger, uint32_t tool_id, uint32_t stack_id)
{
	return merger->samples->kind == WEIGHT_CODE ?
		       PHASE_NONE :
		       phases_classify(merger->phases, tool_id, stack_id);
}

static void merge_stack(struct merger *merger, struct page_sample *sample)
{
	sample->call = call_at(merger, (struct page_call){ .name = sample->tool_id });
	sample->phase = phase_at(merger, sample->tool_id, sample->stack_id);
	stack_for_each(id, merger->stacks, sample->stack_id)
		vec_push(&merger->path, id);
	while (merger->path.count) {
		uint32_t id = vec_pop(&merger->path);

		sample->call = call_at(merger,
				       (struct page_call){
					       .parent = sample->call,
					       .name = function_index(merger, id),
					       .phase = phase_at(merger, sample->tool_id, id),
				       });
	}
}

static void merge_stacks(struct page_samples *samples, const struct stacks *stacks,
			 struct phases *phases)
{
	AUTO_FREE uint32_t *numbers = xcalloc(stacks->frames.count, sizeof(*numbers));
	struct merger merger = { samples, stacks, phases, .function_numbers = numbers };

	vec_push(&samples->calls, (struct page_call){});
	vec_for_each(sample, &samples->kept)
		merge_stack(&merger, sample);
	map_deinit(&merger.calls);
	dict_deinit(&merger.functions);
	vec_deinit(&merger.path);
}

static void count_sample(void *count, const struct sample_row *row)
{
	(void)row;
	++*(double *)count;
}

static struct error *choose_stride(struct page_samples *samples, struct scope *scope, int64_t limit)
{
	double expected = 0;

	if (samples->kind == WEIGHT_CODE) {
		TRY(weights_scan(scope, WEIGHT_CODE, count_sample, &expected));
	} else {
		forest_for_each(process, scope->forest) {
			if (selection_has(&scope->selection, process->id) && process->samples > 0)
				expected += process->samples;
		}
	}
	samples->stride = MIN(MAX(expected - 1, 0) / limit + 1, UINT32_MAX);
	return NULL;
}

struct error *page_samples_read(struct page_samples *samples, struct scope *scope,
				enum weight_kind kind, struct phases *phases,
				const struct boxes *boxes, int64_t limit)
{
	struct thinner thinner = { samples, scope->forest, boxes };

	*samples = (struct page_samples){ .kind = kind };
	TRY(choose_stride(samples, scope, limit));

	struct error *error = weights_scan(scope, kind, offer, &thinner);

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
