/* Lending the filters to SQL. */
#include "analyze/export/row_filter.h"

#include "tree/weights.h"

enum use { UNUSED, USED_ON_THE_WAY, USED_AS_LEAF };

struct row_filter {
	struct scope *scope;
	VEC(uint8_t) stack_uses; /* enum use, by stack id */
};

static const struct row_filter *filter_of(sqlite3_context *call)
{
	return sqlite3_user_data(call);
}

static void selected_process(sqlite3_context *call, int count, sqlite3_value **values)
{
	const struct scope *scope = filter_of(call)->scope;
	uint64_t id = sqlite3_value_int64(values[count - 1]);

	sqlite3_result_int(call, id <= scope->forest->process_count &&
					 selection_has(&scope->selection, id));
}

static void selected_work(sqlite3_context *call, int count, sqlite3_value **values)
{
	const struct scope *scope = filter_of(call)->scope;
	uint32_t tool_id = forest_exec_tool(scope->forest, sqlite3_value_int64(values[count - 1]));

	sqlite3_result_int(call, selection_has_work(&scope->selection,
						    sqlite3_value_int64(values[0]), tool_id));
}

static void selected_time(sqlite3_context *call, int count, sqlite3_value **values)
{
	const struct selection *selection = &filter_of(call)->scope->selection;
	int64_t time_ns = sqlite3_value_int64(values[count - 1]);

	sqlite3_result_int(call, time_ns >= selection->from_ns && time_ns <= selection->to_ns);
}

static enum use use_of(sqlite3_context *call, sqlite3_value *stack_id)
{
	const struct row_filter *filter = filter_of(call);
	uint64_t id = sqlite3_value_int64(stack_id);

	return id < filter->stack_uses.count ? filter->stack_uses.items[id] : UNUSED;
}

static void selected_stack(sqlite3_context *call, int count, sqlite3_value **values)
{
	sqlite3_result_int(call, use_of(call, values[count - 1]) == USED_AS_LEAF);
}

static void selected_stack_node(sqlite3_context *call, int count, sqlite3_value **values)
{
	sqlite3_result_int(call, use_of(call, values[count - 1]) != UNUSED);
}

static const struct {
	const char *name;
	int arguments;
	void (*call)(sqlite3_context *call, int count, sqlite3_value **values);
} functions[] = {
	{ "selected_process", 1, selected_process },
	{ "selected_work", 2, selected_work },
	{ "selected_time", 1, selected_time },
	{ "selected_stack", 1, selected_stack },
	{ "selected_stack_node", 1, selected_stack_node },
};

static void mark_stack(void *context, const struct sample_row *sample)
{
	const struct row_filter *filter = context;
	const struct stack_node *nodes = filter->scope->stacks->nodes.items;
	uint8_t *uses = filter->stack_uses.items;

	uses[sample->stack_id] = USED_AS_LEAF;
	for (uint32_t id = nodes[sample->stack_id].parent_id; id && !uses[id];
	     id = nodes[id].parent_id)
		uses[id] = USED_ON_THE_WAY;
}

static void mark_stack_if_selected(void *context, const struct sample_row *sample)
{
	const struct row_filter *filter = context;

	if (selection_has_sample(&filter->scope->selection, sample->process_id, sample->exec_id,
				 sample->time_ns))
		mark_stack(context, sample);
}

struct error *row_filter_mark_stacks(struct row_filter *filter)
{
	if (filter->stack_uses.count)
		return NULL;
	TRY(scope_load_stacks(filter->scope));
	vec_resize(&filter->stack_uses, filter->scope->stacks->nodes.count);
	TRY(weights_scan(filter->scope, WEIGHT_SAMPLED, mark_stack, filter));
	TRY(weights_scan(filter->scope, WEIGHT_OFF_CPU, mark_stack, filter));
	return stacks_scan(filter->scope->db, filter->scope->stacks, TABLE_OF_CODE_SAMPLES,
			   mark_stack_if_selected, filter);
}

/* Defines the functions, or with a NULL filter removes them. */
static void define_functions(struct db *db, struct row_filter *filter)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		sqlite3_create_function(db_handle(db), functions[i].name, functions[i].arguments,
					SQLITE_UTF8 | SQLITE_DETERMINISTIC, filter,
					filter ? functions[i].call : NULL, NULL, NULL);
}

struct row_filter *row_filter_create(struct scope *scope)
{
	struct row_filter *filter = NEW(struct row_filter);

	filter->scope = scope;
	define_functions(scope->db, filter);
	return filter;
}

void row_filter_destroy(struct row_filter *filter)
{
	define_functions(filter->scope->db, NULL);
	vec_deinit(&filter->stack_uses);
	free(filter);
}
