/* Opening a recording for a diff. */
#include "analyze/diff/side.h"

#include <pthread.h>

#include "analyze/diff/wall.h"
#include "base/suggest.h"
#include "tree/totals.h"
#include "tree/weights.h"

struct job {
	struct error *(*work)(void *context, enum side side);
	void *context;
};

static void *work_on_old_side(void *argument)
{
	const struct job *job = argument;

	return job->work(job->context, OLD_SIDE);
}

struct error *on_both_sides(struct error *(*work)(void *context, enum side side), void *context)
{
	struct job job = { work, context };
	pthread_t thread;
	bool apart = !pthread_create(&thread, NULL, work_on_old_side, &job);
	AUTO_ERROR struct error *new_error = work(context, NEW_SIDE);
	void *old_error = apart ? NULL : work_on_old_side(&job);

	if (apart)
		pthread_join(thread, &old_error);
	return old_error ?: TAKE_PTR(new_error);
}

static int64_t *costs_in_scope(const struct scope *scope, const struct counter *counter)
{
	if (!counter)
		return totals_cpu_by_process(&scope->selection);

	int64_t *costs = xcalloc((size_t)scope->forest->process_count + 1, sizeof(*costs));

	forest_for_each(process, scope->forest)
		costs[process->id] = selection_has(&scope->selection, process->id) ?
					     counter->values[process->id] :
					     UNKNOWN;
	return costs;
}

int64_t diff_side_sum(const struct diff_side *side, const struct counter *counter)
{
	AUTO_FREE int64_t *costs = costs_in_scope(side->scope, counter);
	int64_t sum = UNKNOWN;

	forest_for_each(process, side->scope->forest)
		sum = known_sum(sum, costs[process->id]);
	return sum;
}

static struct error *find_counter(struct diff_side *side, const char *name)
{
	struct suggestions near = { .wanted = name };

	side->counter = counters_find(&side->counters, name);
	if (side->counter)
		return NULL;
	vec_for_each(counter, &side->counters.all)
		suggest_consider(&near, counter->name);

	struct error *error = error_new("%s has no counter '%s'", db_path(side->db), name);

	return suggest_remedy(&near, error_remedy(error, "record with --counters %s", name));
}

struct error *diff_side_load(struct diff_side *side, const struct filter *filter,
			     const struct diff_request *request, unsigned parts)
{
	parts |= FOREST_PATHS | FOREST_COMMANDS | TOTALS_FOREST_PARTS | CONDITIONS_FOREST_PARTS;
	TRY(scope_over(side->db, filter, parts, &side->scope));
	TRY(counters_load(side->db, side->scope->forest->process_count, &side->counters));
	if (request->counter)
		TRY(find_counter(side, request->counter));
	if (request->metric == METRIC_WALL) {
		side->costs = wall_by_process(side->scope);
		side->total = wall_total(side->scope);
	} else {
		side->costs = costs_in_scope(side->scope, side->counter);
		side->total = diff_side_sum(side, side->counter);
	}
	return NULL;
}

static void add_sample(void *context, const struct sample_row *sample)
{
	struct diff_side *side = context;
	uint32_t tool_id = forest_exec_tool(side->scope->forest, sample->exec_id);
	uint32_t function_id = stacks_function_id(side->scope->stacks, sample->stack_id);
	int64_t *number = &map_at(&side->leaf_numbers, map_pair(tool_id, function_id))->number;

	if (!*number) {
		vec_push(&side->leaves, (struct leaf_total){ tool_id, function_id });
		*number = side->leaves.count;
	}
	side->leaves.items[*number - 1].samples++;
	side->leaves.items[*number - 1].weight += sample->weight;
	phase_totals_add(&side->phase_totals, sample);
}

struct error *diff_side_load_samples(struct diff_side *side, const char *rules_path)
{
	if (side->phases)
		return NULL;
	TRY(phases_create(side->scope, rules_path, &side->phases));
	side->phase_totals = (struct phase_totals){ side->scope->forest, side->phases };
	TRY(weights_scan(side->scope, WEIGHT_SAMPLED, add_sample, side));
	phase_totals_finish(&side->phase_totals);
	/* The nodes are most of the memory, and only a diff by code still needs them. */
	if (!weights_exist(side->scope, WEIGHT_CODE))
		vec_deinit(&side->scope->stacks->nodes);
	return NULL;
}

void diff_side_close(struct diff_side *side)
{
	code_side_deinit(&side->code);
	map_deinit(&side->leaf_numbers);
	vec_deinit(&side->leaves);
	phase_totals_deinit(&side->phase_totals);
	if (side->phases)
		phases_destroy(side->phases);
	free(side->costs);
	counters_deinit(&side->counters);
	if (side->scope)
		scope_close(side->scope);
	*side = (struct diff_side){};
}
