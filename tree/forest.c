/* Loading a forest, linking its processes into a tree, and walking it. */
#include "tree/forest.h"

#include "base/status.h"
#include "schema/read/tables.h"

struct error *forest_load(struct db *db, unsigned parts, struct forest **out)
{
	AUTO_FOREST struct forest *forest = NEW(struct forest);
	struct process_tables tables = {};
	struct error *error = process_tables_load(db, parts, &tables);

	*forest = (struct forest){
		.db = db,
		.processes = tables.processes,
		.process_count = tables.process_count,
		.execs = tables.execs,
		.exec_count = tables.exec_count,
		.tools = tables.tools,
		.tool_count = tables.tool_count,
		.end_ns = tables.end_ns,
	};
	TRY(error);
	forest_link(forest);
	*out = TAKE_PTR(forest);
	return NULL;
}

void forest_destroy(struct forest *forest)
{
	for (uint32_t id = 1; id <= forest->tool_count; id++)
		free(forest->tools[id]);
	free(forest->tools);
	free(forest->processes);
	free(forest->links);
	free(forest->execs);
	free(forest);
}

static int compare_starts(const void *a, const void *b)
{
	const struct process_row *left = *(const struct process_row *const *)a;
	const struct process_row *right = *(const struct process_row *const *)b;

	return COMPARE(left->start_ns, right->start_ns) ?: COMPARE(left->id, right->id);
}

static void prepend_child(struct forest *forest, const struct process_row *child)
{
	struct forest_links *parent = &forest->links[child->parent_id];

	forest->links[child->id].next_sibling = parent->first_child;
	parent->first_child = child->id;
}

static void sort_children(struct forest *forest, uint32_t parent_id)
{
	AUTO_VEC VEC(const struct process_row *) children = {};

	forest_for_each_child(child, forest, parent_id)
		vec_push(&children, &forest->processes[child]);
	vec_sort(&children, compare_starts);
	forest->links[parent_id].first_child = 0;
	while (children.count)
		prepend_child(forest, vec_pop(&children));
}

/* Ids are nearly in start order, so few lists need sorting. */
void forest_link(struct forest *forest)
{
	AUTO_FREE bool *unsorted = xcalloc(forest->process_count + 1, sizeof(bool));

	forest->links = xcalloc(forest->process_count + 1, sizeof(*forest->links));
	for (uint32_t id = forest->process_count; id; id--) {
		const struct process_row *process = &forest->processes[id];
		uint32_t next = forest->links[process->parent_id].first_child;

		if (next && forest->processes[next].start_ns < process->start_ns)
			unsorted[process->parent_id] = true;
		prepend_child(forest, process);
	}
	for (uint32_t id = 0; id <= forest->process_count; id++)
		if (unsorted[id])
			sort_children(forest, id);
}

uint32_t forest_next(const struct forest *forest, uint32_t top, uint32_t id)
{
	return forest->links[id].first_child ?: forest_skip(forest, top, id);
}

uint32_t forest_skip(const struct forest *forest, uint32_t top, uint32_t id)
{
	for (; id && id != top; id = forest->processes[id].parent_id)
		if (forest->links[id].next_sibling)
			return forest->links[id].next_sibling;
	return 0;
}

const char **forest_tool_programs(const struct forest *forest)
{
	AUTO_FREE uint32_t *some_exec = xcalloc((size_t)forest->tool_count + 1, sizeof(*some_exec));
	const char **paths = xcalloc((size_t)forest->tool_count + 1, sizeof(*paths));

	for (uint32_t id = 1; id <= forest->exec_count; id++)
		some_exec[forest->execs[id].tool_id] = id;
	for (uint32_t id = 1; id <= forest->tool_count; id++)
		paths[id] = db_exec_exe(forest->db, some_exec[id]);
	return paths;
}

struct figure process_status(const struct process_row *process)
{
	if (!known(process->end_ns))
		return figure_printf("still running");
	if (process->oom_killed > 0)
		return figure_printf("killed by the OOM killer");
	return format_status(process->exit_code, process->signal);
}
