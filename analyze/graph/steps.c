/* Telling drivers from steps, and naming them. */
#include "analyze/graph/steps.h"

#include "base/path.h"
#include "base/units.h"

/* A program that uses this much CPU, and this many times its children's, is a worker. */
#define WORKER_CPU_NS (100 * NS_PER_MS)
#define WORKER_RATIO 4
#define SHORT_PATH_NAMES 3
#define SHORT_RECIPE_BYTES 80
#define MAX_NAME_BYTES 120

static bool runs_interpreter(const struct steps *steps, const struct process_row *process)
{
	return tool_is_interpreter(steps->forest->tools[process->tool_id]) ||
	       tool_is_interpreter(db_string(steps->forest->db, process->exe_id));
}

/* Whether it is a compiler, linker or archiver that was asked to work on some file. */
static bool is_builder(const struct steps *steps, const struct process_row *process)
{
	return (process->source_id || process->output_id) && !runs_interpreter(steps, process);
}

/* Whether the children of a process are only its helpers. Its sums must be complete. */
static bool is_worker(const struct steps *steps, const struct process_row *process)
{
	const struct place *place = &steps->places[process->id];
	int64_t own_ns = MAX(process->cpu_ns, 0);

	/* If the recorded command is a compiler, its helpers are the only steps that there are. */
	if (is_builder(steps, process) && (process->parent_id || place->has_scheduler))
		return true;
	return !place->has_scheduler && own_ns > WORKER_CPU_NS &&
	       own_ns / WORKER_RATIO > place->cpu_ns - own_ns;
}

/* Whether it runs a script from a file, as opposed to a recipe given with -c. */
static bool is_script(const struct steps *steps, const struct process_row *process)
{
	return runs_interpreter(steps, process) &&
	       (process->source_id || !tool_is_interpreter(steps->forest->tools[process->tool_id]));
}

/* The role of a process that is a driver whoever started it; ROLE_PART for any other. */
static enum role driver_role(const struct steps *steps, const struct process_row *process)
{
	const struct place *place = &steps->places[process->id];

	if (!steps->forest->links[process->id].first_child)
		return ROLE_PART;
	if (steps->schedulers[process->tool_id] && (process->execs || !process->parent_id))
		return ROLE_SCHEDULER;
	if (place->worker)
		return ROLE_PART;
	return is_script(steps, process) || place->owners > 1 ? ROLE_SCRIPT : place->role;
}

/* Children first: sums times, and finds the processes that are drivers for what they contain. */
static void find_drivers(struct steps *steps)
{
	const struct forest *forest = steps->forest;

	for (uint32_t id = forest->process_count; id; id--) {
		const struct process_row *process = &forest->processes[id];
		struct place *place = &steps->places[id];
		struct place *parent = &steps->places[process->parent_id];

		place->cpu_ns += MAX(process->cpu_ns, 0);
		place->delayed_ns += process_delayed_ns(process);
		place->worker = forest->links[id].first_child && is_worker(steps, process);
		place->role = driver_role(steps, process);
		if (place->role != ROLE_SCRIPT)
			place->has_scheduler = place->role == ROLE_SCHEDULER;
		if (steps->owners[id] == id)
			place->owners = 1;

		parent->owners = MIN(parent->owners + place->owners, 2);
		parent->cpu_ns += place->cpu_ns;
		parent->delayed_ns += place->delayed_ns;
		parent->has_scheduler |= place->has_scheduler;
		if (place->role != ROLE_PART ||
		    steps_end_ns(steps, id) - steps_end_ns(steps, process->parent_id) > OUTLIVED_NS)
			parent->role = ROLE_SCRIPT;
	}
	steps->places[0].role = ROLE_SCRIPT;
}

/* Parents first: the children of a driver are steps, or under a script perhaps further drivers. */
static void find_steps(struct steps *steps)
{
	const struct forest *forest = steps->forest;

	forest_for_each(process, forest) {
		struct place *place = &steps->places[process->id];
		const struct place *parent = &steps->places[process->parent_id];
		const struct place *jump = &steps->places[parent->jump_id];

		if (parent->role < ROLE_SCRIPT) {
			place->role = ROLE_PART;
			place->has_scheduler = false;
		} else if (place->role == ROLE_PART) {
			bool drives = parent->role == ROLE_SCRIPT &&
				      forest->links[process->id].first_child && !place->worker;

			place->role = drives ? ROLE_SCRIPT : ROLE_STEP;
		}
		place->step_id = place->role == ROLE_PART ? parent->step_id : process->id;
		place->scheduled = parent->scheduled || parent->role == ROLE_SCHEDULER;
		if (place->scheduled && !place->has_scheduler)
			place->job_id = parent->job_id ?: process->id;
		place->selected = selection_has(&steps->scope->selection, process->id);
		steps->places[place->step_id].selected |= place->selected;

		/* Myers's skew-binary jumps: any ancestor is a logarithmic number of them away. */
		place->parent_id = process->parent_id;
		place->depth = parent->depth + 1;
		place->jump_id = process->parent_id;
		if (parent->depth - jump->depth == jump->depth - steps->places[jump->jump_id].depth)
			place->jump_id = jump->jump_id;
	}
}

void steps_init(struct steps *steps, const struct scope *scope)
{
	const struct forest *forest = scope->forest;

	*steps = (struct steps){
		.scope = scope,
		.forest = forest,
		.places = xcalloc(forest->process_count + 1, sizeof(*steps->places)),
		.owners = sources_find_owners(forest),
		.schedulers = xcalloc(forest->tool_count + 1, sizeof(*steps->schedulers)),
	};
	for (uint32_t id = 1; id <= forest->tool_count; id++)
		steps->schedulers[id] = tool_scheduler(forest->tools[id]);
	find_drivers(steps);
	find_steps(steps);
}

void steps_deinit(struct steps *steps)
{
	free(steps->places);
	free(steps->owners);
	free(steps->schedulers);
}

static uint32_t ancestor_at(const struct place *places, uint32_t id, uint32_t depth)
{
	while (places[id].depth > depth)
		id = places[places[id].jump_id].depth >= depth ? places[id].jump_id :
								 places[id].parent_id;
	return id;
}

bool steps_siblings(const struct steps *steps, uint32_t *a, uint32_t *b)
{
	const struct place *places = steps->places;

	*a = ancestor_at(places, *a, places[*b].depth);
	*b = ancestor_at(places, *b, places[*a].depth);
	while (places[*a].parent_id != places[*b].parent_id) {
		bool far = places[*a].jump_id != places[*b].jump_id;

		*a = far ? places[*a].jump_id : places[*a].parent_id;
		*b = far ? places[*b].jump_id : places[*b].parent_id;
	}
	return *a != *b;
}

const char *steps_short_path(const struct steps *steps, const char *path)
{
	const char *below = path_below(steps->scope->run->cwd, path);
	int names = 0;

	for (const char *at = path + strlen(path); below == path && at > path + 1; at--)
		if (at[-1] == '/' && ++names == SHORT_PATH_NAMES)
			return at;
	return below;
}

/* The file that says most about a compiler or linker; NULL for other programs. */
static const char *subject(const struct steps *steps, const struct process_row *process)
{
	struct db *db = steps->forest->db;

	if (!is_builder(steps, process))
		return NULL;
	return sources_subject(db_string(db, process->source_id),
			       db_string(db, process->output_id));
}

/* Among a step and its parts, the longest-lived compiler or linker, or 0. */
static uint32_t main_tool(const struct steps *steps, uint32_t id)
{
	const struct forest *forest = steps->forest;
	int64_t longest_ns = -1;
	uint32_t best = 0;

	if (subject(steps, &forest->processes[id]))
		return id;
	if (steps->places[id].role != ROLE_STEP)
		return 0;
	forest_for_each_descendant(part, forest, id) {
		const struct process_row *process = &forest->processes[part];

		if (forest_wall_ns(forest, process) > longest_ns && subject(steps, process)) {
			longest_ns = forest_wall_ns(forest, process);
			best = part;
		}
	}
	return best;
}

const char *steps_title(const struct steps *steps, uint32_t id)
{
	const struct process_row *process = &steps->forest->processes[id];
	const char *tool = steps_tool(steps, id);

	return tool_is_interpreter(tool) ?
		       path_base(db_string(steps->forest->db, process->source_id) ?: tool) :
		       tool;
}

/* A command line without its program; and without the script, if the tool is named after that. */
static const char *operands(const char *cmdline, const char *tool)
{
	const char *rest = cmdline + strcspn(cmdline, " ");
	AUTO_FREE char *program = xmemdup(cmdline, rest - cmdline);

	if (!*rest || !tool_is_interpreter(program) || tool_is_interpreter(tool))
		return rest;

	const char *script = strstr(rest, tool);
	const char *after = script ? script + strcspn(script, " ") : NULL;

	return after && after == script + strlen(tool) ? after : rest;
}

static char *tool_and_subject(const struct steps *steps, uint32_t id)
{
	return xasprintf("%s %s", steps_tool(steps, id),
			 steps_short_path(steps, subject(steps, &steps->forest->processes[id])));
}

char *steps_name(const struct steps *steps, uint32_t id)
{
	const struct forest *forest = steps->forest;
	const struct process_row *process = &forest->processes[id];
	uint32_t part = main_tool(steps, id);

	if (part &&
	    forest_wall_ns(forest, &forest->processes[part]) >= forest_wall_ns(forest, process) / 2)
		return tool_and_subject(steps, part);

	const char *tool = steps_tool(steps, id);
	const char *rest = operands(db_cmdline(forest->db, process->command_id) ?: "", tool);
	const char *directory = db_string(forest->db, process->cwd_id);

	/* All of Cargo's build scripts have one name, but each runs in its package's directory. */
	if (tool_kind(tool) == TOOL_BUILD_SCRIPT && directory &&
	    !string_equal(directory, steps->scope->run->cwd))
		return xasprintf("%s in %s", tool, path_base(directory));
	/* A recipe that does more than that speaks for itself, if it is short enough to read. */
	if (part && strlen(rest) > SHORT_RECIPE_BYTES)
		return tool_and_subject(steps, part);
	return xasprintf("%s%.*s%s", tool, MAX_NAME_BYTES, rest,
			 strlen(rest) > MAX_NAME_BYTES ? "..." : "");
}
