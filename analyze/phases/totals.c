/* Adding samples up by phase. */
#include "analyze/phases/totals.h"

#include "tree/weights.h"

void phase_totals_add(void *context, const struct sample_row *sample)
{
	struct phase_totals *totals = context;
	uint32_t tool_id = forest_exec_tool(totals->forest, sample->exec_id);
	unsigned phase = phases_classify(totals->phases, tool_id, sample->stack_id);
	unsigned count = phases_count(totals->phases);

	if (phase == PHASE_NONE)
		return;

	uint32_t source = totals->sources ? totals->sources->by_process[sample->process_id] : 0;
	int64_t *end = &map_at(&totals->groups, map_pair(source, tool_id))->number;

	if (!*end) {
		for (unsigned each = 0; each < count; each++)
			vec_push(&totals->rows, (struct phase_total){ source, tool_id, each });
		*end = totals->rows.count;
	}

	struct phase_total *group = &totals->rows.items[*end - count];

	group[phase].samples++;
	group[phase].weight += sample->weight;
	group[PHASE_NONE].group_weight += sample->weight;
}

static int compare_totals(const void *a, const void *b)
{
	const struct phase_total *left = a, *right = b;

	if (left->group_weight != right->group_weight)
		return COMPARE(right->group_weight, left->group_weight);
	if (left->source != right->source || left->tool_id != right->tool_id)
		return COMPARE(left->source, right->source) ?:
							      COMPARE(left->tool_id, right->tool_id);
	return COMPARE(right->weight, left->weight) ?: COMPARE(left->phase, right->phase);
}

void phase_totals_finish(struct phase_totals *totals)
{
	AUTO_FREE bool *marked = xcalloc((size_t)totals->forest->tool_count + 1, sizeof(*marked));
	int64_t group_weight = 0;
	size_t kept = 0;

	vec_for_each(row, &totals->rows)
		marked[row->tool_id] |= row->samples && row->phase != PHASE_OTHER;
	vec_for_each(row, &totals->rows) {
		if (row->phase == PHASE_NONE)
			group_weight = row->group_weight;
		row->group_weight = group_weight;
		if (row->samples && marked[row->tool_id])
			totals->rows.items[kept++] = *row;
	}
	totals->rows.count = kept;
	vec_sort(&totals->rows, compare_totals);
}

struct error *phase_totals_collect(struct scope *scope, struct phase_totals *totals)
{
	TRY(weights_scan(scope, WEIGHT_SAMPLED, phase_totals_add, totals));
	phase_totals_finish(totals);
	return NULL;
}

void phase_totals_deinit(struct phase_totals *totals)
{
	vec_deinit(&totals->rows);
	map_deinit(&totals->groups);
}
