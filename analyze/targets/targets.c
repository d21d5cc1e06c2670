/* Adding up the cost of targets, lines and directories. */
#include "analyze/targets/targets.h"

#include "base/path.h"
#include "toolchain/files.h"
#include "toolchain/temporary.h"
#include "tree/totals.h"

/* Rows are numbered from 1 while they are collected. Row 0 takes the processes that have none. */
struct collector {
	struct targets *targets;
	const struct steps *steps;
	const struct forest *forest;
	uint32_t *numbers; /* by process id */
	const uint32_t *first_cwd_ids; /* likewise: where it started, before any `cd` */
	struct dict project_names; /* the targets that mean the same in any directory */
};

static uint32_t number_row(struct collector *collector, const char *name, uint32_t line,
			   const char *directory)
{
	struct targets *targets = collector->targets;
	AUTO_TEXT struct text key = {};

	if (!name)
		return 0;
	text_append(&key, name, strlen(name) + 1);
	text_printf(&key, "%u %s", line, directory ?: "");

	const struct dict_entry *entry = dict_at(&targets->keys, key.items, key.count);

	if (entry->index + 1 == targets->rows.count)
		vec_push(&targets->rows,
			 (struct target_cost){ entry->key, line, entry->index + 1, directory,
					       .start_ns = INT64_MAX, .max_rss_bytes = UNKNOWN });
	return entry->index + 1;
}

/* A name of CMake's or Meson's shows where it is not the rule's. For a link it may be both. */
static void find_project_names(struct collector *collector)
{
	struct db *db = collector->forest->db;

	forest_for_each(process, collector->forest) {
		const char *target = process->rule_id ? db_string(db, process->target_id) : NULL;

		if (target && !string_equal(target, db_string(db, process->rule_id)))
			dict_intern(&collector->project_names, target);
	}
}

static uint32_t number_by_target(struct collector *collector, const struct process_row *process)
{
	struct db *db = collector->forest->db;
	const char *target = db_string(db, process->target_id);
	uint32_t inherited = collector->numbers[process->parent_id];

	if (!process->rule_id &&
	    string_equal(target, collector->targets->rows.items[inherited].name))
		return inherited;

	bool local = target && *target != '/' && process->rule_id &&
		     !dict_find_string(&collector->project_names, target);
	uint32_t cwd_id = local ? collector->first_cwd_ids[process->id] : 0;

	return number_row(collector, target, 0, db_string(db, cwd_id));
}

static uint32_t number_by_origin(struct collector *collector, const struct process_row *process)
{
	return number_row(collector, db_string(collector->forest->db, process->origin_file_id), process->origin_line, NULL) ?:
		       collector->numbers[process->parent_id];
}

/* The directory of the file that a step worked on, or else the one that it ran in. */
static uint32_t number_by_directory(struct collector *collector, const struct process_row *process)
{
	const struct steps *steps = collector->steps;
	const struct place *place = &steps->places[process->id];

	if (place->role == ROLE_PART)
		return collector->numbers[process->parent_id];
	if (place->first_line_id != process->id)
		return collector->numbers[place->first_line_id];

	uint32_t id = place->role == ROLE_STEP ? steps_total(steps, process->id).main_id :
						 process->id;
	const char *file = steps_subject(steps, id);

	if (file && !temporary_prefix_length(file) && !file_is_device(file) && *file == '/') {
		AUTO_FREE char *directory = xmemdup(file, MAX(path_base(file) - file - 1, 1));

		return number_row(collector, directory, 0, NULL);
	}
	/* A make that is given -C changes its directory after it has started. */
	if (place->role == ROLE_SCHEDULER && steps->schedulers[process->tool_id]->recipes)
		id = collector->forest->links[id].first_child;
	return number_row(collector,
			  db_string(collector->forest->db, collector->forest->processes[id].cwd_id),
			  0, NULL);
}

static uint32_t *find_first_directories(const struct forest *forest)
{
	uint32_t *cwd_ids = xcalloc(forest->process_count + 1, sizeof(*cwd_ids));

	for (uint32_t id = forest->exec_count; id; id--)
		if (forest->execs[id].cwd_id)
			cwd_ids[forest->execs[id].process_id] = forest->execs[id].cwd_id;
	return cwd_ids;
}

static void number_processes(struct collector *collector)
{
	static uint32_t (*const number[])(struct collector *, const struct process_row *) = {
		[TARGETS_BY_TARGET] = number_by_target,
		[TARGETS_BY_ORIGIN] = number_by_origin,
		[TARGETS_BY_DIRECTORY] = number_by_directory,
	};

	find_project_names(collector);
	vec_push(&collector->targets->rows, (struct target_cost){});
	forest_for_each_descendant(id, collector->forest, 0)
		collector->numbers[id] = number[collector->targets->by](
			collector, &collector->forest->processes[id]);
	dict_deinit(&collector->project_names);
}

static struct target_cost *row_of(const struct collector *collector, uint32_t id)
{
	return &collector->targets->rows.items[collector->numbers[id]];
}

static void count_steps(struct collector *collector)
{
	AUTO_STEPS struct steps whole = {};
	AUTO_FREE bool *counted = xcalloc(collector->forest->process_count + 1, sizeof(*counted));

	steps_init_whole(&whole, collector->steps->scope);
	forest_for_each(process, collector->forest) {
		const struct place *place = &whole.places[process->id];
		struct target_cost *row = row_of(collector, process->id);

		if (collector->targets->by == TARGETS_BY_ORIGIN)
			row->steps += collector->steps->places[process->id].selected &&
				      row != row_of(collector, process->parent_id);
		else if (place->selected && place->role == ROLE_STEP)
			row->steps += !TAKE(counted[place->first_line_id], true);
	}
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE((*(const struct process_row *const *)a)->start_ns,
		       (*(const struct process_row *const *)b)->start_ns);
}

static void add_processes(struct collector *collector)
{
	AUTO_VEC VEC(const struct process_row *) selected = {};

	forest_for_each(process, collector->forest)
		if (collector->numbers[process->id] &&
		    selection_has(&collector->steps->scope->selection, process->id))
			vec_push(&selected, process);
	vec_sort(&selected, compare_starts);
	vec_for_each(item, &selected) {
		const struct process_row *process = *item;
		struct target_cost *row = row_of(collector, process->id);
		int64_t start_ns = forest_start_ns(process);
		int64_t end_ns = MAX(forest_end_ns(collector->forest, process), row->end_ns);

		row->processes++;
		row->cache_hits += process->cache == CACHE_HIT;
		row->cache_misses += process->cache == CACHE_MISS;
		row->max_rss_bytes = MAX(row->max_rss_bytes, process->max_rss_bytes);
		row->wall_ns += end_ns - MAX(start_ns, row->end_ns);
		row->start_ns = MIN(row->start_ns, start_ns);
		row->end_ns = end_ns;
	}
}

/* A row may be nested in itself, so only its outermost processes add to its total. */
static void add_cpu_times(struct collector *collector)
{
	const struct forest *forest = collector->forest;
	AUTO_FREE int64_t *cpu_ns = totals_cpu_by_process(&collector->steps->scope->selection);
	AUTO_FREE uint32_t *ancestors = xcalloc(forest->process_count + 1, sizeof(*ancestors));
	AUTO_FREE uint32_t *outermost = xcalloc(collector->targets->rows.count, sizeof(*outermost));

	forest_for_each(process, forest) {
		cpu_ns[process->id] = MAX(cpu_ns[process->id], 0);
		row_of(collector, process->id)->cpu_ns += cpu_ns[process->id];
		collector->targets->cpu_ns += cpu_ns[process->id];
	}
	cpu_ns[0] = 0;
	for (uint32_t id = forest->process_count; id; id--)
		cpu_ns[forest->processes[id].parent_id] += cpu_ns[id];
	forest_for_each_descendant(id, forest, 0) {
		uint32_t depth = forest->processes[id].depth;
		uint32_t *outer_id = &outermost[collector->numbers[id]];
		uint32_t outer_depth = forest->processes[*outer_id].depth;

		ancestors[depth] = id;
		if (*outer_id && outer_depth < depth && ancestors[outer_depth] == *outer_id)
			continue;
		*outer_id = id;
		row_of(collector, id)->total_cpu_ns += cpu_ns[id];
	}
}

static int compare_costs(const void *a, const void *b)
{
	const struct target_cost *left = a, *right = b;

	return COMPARE(right->cpu_ns, left->cpu_ns) ?: COMPARE(left->start_ns, right->start_ns);
}

static uint32_t *renumber(const struct targets *targets, uint32_t *numbers)
{
	AUTO_FREE uint32_t *sorted = xcalloc(targets->keys.entries.count + 1, sizeof(*sorted));

	vec_for_each(row, &targets->rows)
		sorted[row->first_number] = row - targets->rows.items + 1;
	forest_for_each(process, targets->steps->forest)
		numbers[process->id] = sorted[numbers[process->id]];
	return numbers;
}

struct targets targets_collect(const struct steps *steps, enum targets_by by)
{
	struct targets targets = { .by = by, .steps = steps };
	AUTO_FREE uint32_t *numbers = xcalloc(steps->forest->process_count + 1, sizeof(*numbers));
	AUTO_FREE uint32_t *cwd_ids = find_first_directories(steps->forest);
	struct collector collector = { &targets, steps, steps->forest, numbers, cwd_ids };
	size_t kept = 0;

	number_processes(&collector);
	count_steps(&collector);
	add_processes(&collector);
	add_cpu_times(&collector);
	vec_for_each(row, &targets.rows)
		if (row->processes)
			targets.rows.items[kept++] = *row;
	targets.rows.count = kept;
	vec_sort(&targets.rows, compare_costs);
	targets.by_process = renumber(&targets, TAKE_PTR(numbers));
	return targets;
}

void targets_deinit(struct targets *targets)
{
	vec_deinit(&targets->rows);
	free(targets->by_process);
	dict_deinit(&targets->keys);
}
