/* Telling drivers from steps. */
#include "analyze/graph/steps.h"

#include "base/dict.h"
#include "base/units.h"

/* A program that uses this much CPU, and this many times its children's, is a worker. */
#define WORKER_CPU_NS (100 * NS_PER_MS)
#define WORKER_RATIO 4
/* A recipe is named after its compile, unless another line takes this much longer. */
#define BUILDER_LEAD_NS (100 * NS_PER_MS)

static bool runs_interpreter(const struct steps *steps, const struct process_row *process)
{
	return tool_is_interpreter(steps->forest->tools[process->tool_id]) ||
	       tool_is_interpreter(db_string(steps->forest->db, process->exe_id));
}

bool steps_is_builder(const struct steps *steps, const struct process_row *process)
{
	return steps->places[process->id].builder;
}

const char *steps_own_subject(const struct steps *steps, const struct process_row *process)
{
	struct db *db = steps->forest->db;

	if (!steps_is_builder(steps, process))
		return NULL;
	return sources_subject(db_string(db, process->source_id),
			       db_string(db, process->output_id));
}

/* Whether the children of a process are only its helpers. Its sums must be complete. */
static bool is_worker(const struct steps *steps, const struct process_row *process)
{
	const struct place *place = &steps->places[process->id];
	int64_t own_ns = MAX(process->cpu_ns, 0);

	/* If the recorded command is a compiler, its helpers are the only steps that there are. */
	if (steps_is_builder(steps, process) && (process->parent_id || place->has_scheduler))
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

	bool runs_script = is_script(steps, process) || place->role == ROLE_SCRIPT;

	if (process->rule_id && !place->has_scheduler && !place->divided &&
	    (steps->whole_scripts || !runs_script))
		return ROLE_PART;
	return runs_script || place->owners > 1 ? ROLE_SCRIPT : ROLE_PART;
}

/* Two builders of one file, such as ar and ranlib, do not divide a step. */
static void pass_builder_up(const struct steps *steps, const struct place *place,
			    struct place *parent)
{
	const struct process_row *processes = steps->forest->processes;

	parent->divided |= place->divided;
	if (!parent->builder_id)
		parent->builder_id = place->builder_id;
	else if (place->builder_id && !parent->divided && !parent->builder)
		parent->divided =
			!string_equal(steps_own_subject(steps, &processes[place->builder_id]),
				      steps_own_subject(steps, &processes[parent->builder_id]));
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
		if (steps_is_builder(steps, process)) {
			place->builder_id = id;
			place->divided = false;
		}

		bool outlives = steps_end_ns(steps, id) - steps_end_ns(steps, process->parent_id) >
				OUTLIVED_NS;

		pass_builder_up(steps, place, parent);
		parent->divided |= outlives;
		parent->owners = MIN(parent->owners + place->owners, 2);
		parent->cpu_ns += place->cpu_ns;
		parent->delayed_ns += place->delayed_ns;
		parent->has_scheduler |= place->has_scheduler;
		if (place->role != ROLE_PART || outlives)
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
		place->first_line_id = process->id;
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

/* A line that is a driver, such as a nested make, parts the lines before it from those after. */
static void join_lines(struct steps *steps, uint32_t make_id)
{
	const struct forest *forest = steps->forest;
	AUTO(dict_deinit) struct dict latest_lines = {}; /* by rule */

	forest_for_each_child(id, forest, make_id) {
		const char *rule = db_string(forest->db, forest->processes[id].rule_id);

		if (!rule)
			continue;

		uint32_t before_id = TAKE(dict_at_string(&latest_lines, rule)->value.number, id);
		struct place *before = &steps->places[before_id], *place = &steps->places[id];

		if (before->role != ROLE_STEP || place->role != ROLE_STEP ||
		    steps_end_ns(steps, before_id) > steps_start_ns(steps, id))
			continue;
		before->next_line_id = id;
		place->first_line_id = before->first_line_id;
	}
}

static void init(struct steps *steps, const struct scope *scope, bool whole_scripts)
{
	const struct forest *forest = scope->forest;

	*steps = (struct steps){
		.scope = scope,
		.forest = forest,
		.places = xcalloc(forest->process_count + 1, sizeof(*steps->places)),
		.owners = sources_find_owners(forest),
		.schedulers = xcalloc(forest->tool_count + 1, sizeof(*steps->schedulers)),
		.whole_scripts = whole_scripts,
	};
	for (uint32_t id = 1; id <= forest->tool_count; id++)
		steps->schedulers[id] = tool_scheduler(forest->tools[id]);
	forest_for_each(process, forest)
		steps->places[process->id].builder = (process->source_id || process->output_id) &&
						     !runs_interpreter(steps, process);
	find_drivers(steps);
	find_steps(steps);
	forest_for_each(process, forest)
		if (steps->places[process->id].role == ROLE_SCHEDULER &&
		    steps->schedulers[process->tool_id]->recipes)
			join_lines(steps, process->id);
}

void steps_init(struct steps *steps, const struct scope *scope)
{
	init(steps, scope, false);
}

void steps_init_whole(struct steps *steps, const struct scope *scope)
{
	init(steps, scope, true);
}

void steps_deinit(struct steps *steps)
{
	free(steps->places);
	free(steps->owners);
	free(steps->schedulers);
}

static void add_to_total(struct step_total *total, const struct process_row *process)
{
	total->processes++;
	total->max_rss_bytes = MAX(total->max_rss_bytes, process->max_rss_bytes);
	total->cache = MAX(total->cache, process->cache);
}

static int64_t line_weight(const struct steps *steps, uint32_t id)
{
	return forest_wall_ns(steps->forest, &steps->forest->processes[id]) -
	       (steps->places[id].builder_id ? 0 : BUILDER_LEAD_NS);
}

bool steps_line_outweighs(const struct steps *steps, uint32_t id, uint32_t other_id)
{
	return line_weight(steps, id) > line_weight(steps, other_id);
}

struct step_total steps_total(const struct steps *steps, uint32_t id)
{
	const struct forest *forest = steps->forest;
	uint32_t first_id = steps->places[id].first_line_id;
	struct step_total total = { first_id, .start_ns = steps_start_ns(steps, first_id),
				    .max_rss_bytes = UNKNOWN };

	for (uint32_t line = first_id; line; line = steps->places[line].next_line_id) {
		if (steps_line_outweighs(steps, line, total.main_id))
			total.main_id = line;
		total.end_ns = steps_end_ns(steps, line);
		total.cpu_ns += steps->places[line].cpu_ns;
		add_to_total(&total, &forest->processes[line]);
		forest_for_each_descendant(part, forest, line)
			add_to_total(&total, &forest->processes[part]);
	}
	return total;
}

uint32_t *steps_first_directories(const struct steps *steps)
{
	const struct forest *forest = steps->forest;
	uint32_t *cwd_ids = xcalloc(forest->process_count + 1, sizeof(*cwd_ids));

	for (uint32_t id = forest->process_count; id; id--) {
		if (steps->places[id].role == ROLE_STEP)
			cwd_ids[id] = forest->processes[id].cwd_id;
		if (cwd_ids[id])
			cwd_ids[forest->processes[id].parent_id] = cwd_ids[id];
	}
	return cwd_ids;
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
