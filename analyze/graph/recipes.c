/*
 * Finding the commands that are the lines of one recipe, and so must run in turn.
 *
 * The recorder reads each command's target from make's memory, but misses the shortest commands,
 * and knows only GNU make. A command with no known target can continue only the recipe whose line
 * ended last, since make starts the next line at once. It is taken to do so if that recipe has yet
 * to write its file.
 */
#include "analyze/graph/edges.h"
#include "base/dict.h"
#include "base/heap.h"

struct line {
	uint32_t before_id; /* the command whose slot it took, or 0 */
	bool file_made; /* by it, or by an earlier line of its recipe */
	bool in_named_recipe; /* it has a target, or an earlier line of its recipe has */
};

struct finder {
	struct graph *graph;
	struct line *lines; /* by process id */
	struct dict targets; /* to the latest line for each */
	struct heap running; /* by the time of their ends */
	u32_vec ended; /* commands whose slots no other has taken, the latest last */
};

static void join(struct finder *finder, uint32_t earlier_id, uint32_t id)
{
	struct member *members = finder->graph->members;

	/* A short line was taken for the recipe's last, and now proves not to be. */
	while (members[earlier_id].next_line_id)
		earlier_id = members[earlier_id].next_line_id;
	if (steps_end_ns(&finder->graph->steps, earlier_id) >
	    steps_start_ns(&finder->graph->steps, id))
		return;
	members[earlier_id].next_line_id = id;
	members[id].previous_line_id = earlier_id;
	finder->lines[id].file_made |= finder->lines[earlier_id].file_made;
	finder->lines[id].in_named_recipe |= finder->lines[earlier_id].in_named_recipe;
}

/* Returns the command that ended last before this one started and that nothing follows; or 0. */
static uint32_t take_slot(struct finder *finder, uint32_t id)
{
	int64_t start_ns = steps_start_ns(&finder->graph->steps, id);

	while (finder->running.count && finder->running.items[0].key <= start_ns)
		vec_push(&finder->ended, heap_pop(&finder->running));
	while (finder->ended.count) {
		uint32_t before_id = vec_pop(&finder->ended);

		if (!finder->graph->members[before_id].next_line_id)
			return before_id;
	}
	return 0;
}

static void add_command(struct finder *finder, uint32_t id)
{
	const struct steps *steps = &finder->graph->steps;
	const char *target = db_string(steps->forest->db, steps->forest->processes[id].rule_id);
	int64_t *latest_id = target ? &dict_at_string(&finder->targets, target)->value.number :
				      NULL;
	struct line *line = &finder->lines[id];

	line->file_made = finder->graph->members[id].makes_file;
	line->in_named_recipe = target;
	if (latest_id && *latest_id)
		join(finder, *latest_id, id);
	else
		line->before_id = take_slot(finder, id);

	const struct line *before = &finder->lines[line->before_id];
	bool ends_recipe = !target && before->in_named_recipe && !before->file_made &&
			   line->file_made;
	/* CMake's recipes begin with a quick nested make, and go on with the one that builds. */
	bool follows_quick_make = target && line->before_id && !before->in_named_recipe &&
				  steps->places[id].has_scheduler &&
				  steps->places[line->before_id].has_scheduler;

	if (ends_recipe || follows_quick_make)
		join(finder, line->before_id, id);
	if (latest_id)
		*latest_id = id;
	heap_push(&finder->running, steps_end_ns(steps, id), id);
}

static bool is_stamp(const struct steps *steps, uint32_t id)
{
	return tool_kind(steps_tool(steps, id)) == TOOL_STAMP;
}

/*
 * With no targets to go by, only one pattern is plain enough: commands that write nothing, and then
 * a touch. A single touch may as well be the recipe of a target that depends on all of them.
 */
static void join_up_to_stamps(struct finder *finder, uint32_t make_id)
{
	const struct steps *steps = &finder->graph->steps;
	const struct member *members = finder->graph->members;
	uint32_t stamps = 0;

	forest_for_each_child(id, steps->forest, make_id)
		stamps += is_stamp(steps, id);
	if (stamps < 2)
		return;
	forest_for_each_child(stamp_id, steps->forest, make_id) {
		if (!is_stamp(steps, stamp_id))
			continue;
		for (uint32_t id = stamp_id, before_id;
		     (before_id = finder->lines[id].before_id) && !members[before_id].makes_file;
		     id = before_id)
			join(finder, before_id, id);
	}
}

static void find_in_make(struct graph *graph, struct line *lines, uint32_t make_id)
{
	struct finder finder = { graph, lines };

	forest_for_each_child(id, graph->steps.forest, make_id)
		add_command(&finder, id);
	if (!finder.targets.entries.count)
		join_up_to_stamps(&finder, make_id);
	dict_deinit(&finder.targets);
	vec_deinit(&finder.running);
	vec_deinit(&finder.ended);
}

void recipes_find(struct graph *graph)
{
	const struct steps *steps = &graph->steps;
	AUTO_FREE struct line *lines = xcalloc(steps->forest->process_count + 1, sizeof(*lines));

	for (uint32_t id = steps->forest->process_count; id; id--)
		graph->members[steps->places[id].parent_id].makes_file |=
			graph->members[id].makes_file;
	forest_for_each(process, steps->forest)
		if (steps->places[process->id].role == ROLE_SCHEDULER &&
		    steps->schedulers[process->tool_id]->recipes)
			find_in_make(graph, lines, process->id);
}
