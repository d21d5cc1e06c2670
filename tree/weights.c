/* Weighing the samples in a scope, and adding them up. */
#include "tree/weights.h"

#include "base/text.h"
#include "base/units.h"
#include "schema/read/tables.h"

/* How many CPUs were busy is judged over a slice of this many sampling periods. */
#define PERIODS_PER_SLICE 10

/* Samples are added to their entries this many at a time, so that their cache misses overlap. */
#define WAITING_SAMPLES 64

static const struct {
	enum sample_table table;
	struct weight_words words;
} kinds[] = {
	[WEIGHT_SAMPLED] = { TABLE_OF_SAMPLES, { "cpu", "of CPU time", "sample" } },
	[WEIGHT_WALL] = { TABLE_OF_SAMPLES, { "wall", "of wall time", "sample" } },
	[WEIGHT_OFF_CPU] = { TABLE_OF_WAITS, { "off-cpu", "blocked", "wait" } },
	[WEIGHT_CODE] = { TABLE_OF_CODE_SAMPLES, { "code", "of CPU time", "reading" } },
};

const struct weight_words *weight_words(enum weight_kind kind)
{
	return &kinds[kind].words;
}

struct scan {
	const struct scope *scope;
	sample_visitor *visit;
	void *context;
	bool unfiltered;

	/* For WEIGHT_WALL: the current slice of time, its samples, and the sum of their weights. */
	int64_t slice_ns, slice_start_ns, slice_cpu_ns;
	VEC(struct sample_row) slice;
};

static void pass_on(void *context, const struct sample_row *sample)
{
	const struct scan *scan = context;
	const struct forest *forest = scan->scope->forest;
	struct sample_row valid = *sample;

	if (valid.process_id > forest->process_count)
		valid.process_id = 0;
	if (valid.exec_id > forest->exec_count)
		valid.exec_id = 0;
	if (scan->unfiltered || selection_has_sample(&scan->scope->selection, valid.process_id,
						     valid.exec_id, valid.time_ns))
		scan->visit(scan->context, &valid);
}

/* The samples of a slice share its length, unless together they ran for less than that. */
static void end_slice(struct scan *scan)
{
	double scale = (double)scan->slice_ns / MAX(scan->slice_cpu_ns, scan->slice_ns);

	vec_for_each(sample, &scan->slice) {
		sample->weight = sample->weight * scale;
		pass_on(scan, sample);
	}
	scan->slice.count = 0;
	scan->slice_cpu_ns = 0;
}

/* Sees every sample: a CPU is busy whether or not the filters select what it runs. */
static void add_to_slice(void *context, const struct sample_row *sample)
{
	struct scan *scan = context;

	if ((uint64_t)sample->time_ns - scan->slice_start_ns >= (uint64_t)scan->slice_ns) {
		end_slice(scan);
		scan->slice_start_ns = sample->time_ns;
	}
	scan->slice_cpu_ns += sample->weight;
	vec_push(&scan->slice, *sample);
}

static struct error *run_scan(struct scope *scope, enum weight_kind kind, struct scan scan)
{
	TRY(scope_load_stacks(scope));
	if (kind != WEIGHT_WALL)
		return stacks_scan(scope->db, scope->stacks, kinds[kind].table, pass_on, &scan);
	if (!scope_samples_time(scope))
		return error_remedy(error_new("%s sampled %s, which says nothing of wall time",
					      db_path(scope->db), scope->run->event),
				    "record without -e");
	scan.slice_ns = MAX(PERIODS_PER_SLICE * NS_PER_S / MAX(scope->run->frequency_hz, 1),
			    PERIODS_PER_SLICE * NS_PER_MS);

	struct error *error = stacks_scan(scope->db, scope->stacks, TABLE_OF_SAMPLES, add_to_slice,
					  &scan);

	end_slice(&scan);
	vec_deinit(&scan.slice);
	return error;
}

struct error *weights_scan(struct scope *scope, enum weight_kind kind, sample_visitor *visit,
			   void *context)
{
	return run_scan(scope, kind,
			(struct scan){ scope, visit, context, scope->selection.everything });
}

struct error *weights_scan_unfiltered(struct scope *scope, enum weight_kind kind,
				      sample_visitor *visit, void *context)
{
	return run_scan(scope, kind, (struct scan){ scope, visit, context, .unfiltered = true });
}

static inline void add_to_sums(struct weights *weights, uint32_t tool_id, enum stack_end stack_end,
			       struct weight_sum term)
{
	if (tool_id >= weights->by_tool.count)
		vec_resize(&weights->by_tool, (size_t)tool_id + 1);
	weights->by_tool.items[tool_id].samples += term.samples;
	weights->by_tool.items[tool_id].weight += term.weight;
	weights->samples += term.samples;
	weights->total += term.weight;
	weights->samples_by_end[stack_end] += term.samples;
}

void weights_count(struct weights *weights, const struct forest *forest,
		   const struct sample_row *sample)
{
	add_to_sums(weights, forest_exec_tool(forest, sample->exec_id), sample->stack_end,
		    (struct weight_sum){ 1, sample->weight });
}

/* Entries are numbered from 1. Most stacks have a single one, which is found with no hashing. */
struct collector {
	const struct forest *forest;
	struct weights *weights;
	uint32_t *first_entry; /* by stack id */
	struct map later_entries; /* by owner and stack id */
	struct map owners; /* a number for each process and tool, with per_process */
	struct stack_weight waiting[WAITING_SAMPLES]; /* each holds one sample */
	size_t waiting_count;
};

static uint32_t add_entry(struct collector *collector, const struct stack_weight *key)
{
	vec_push(&collector->weights->entries,
		 (struct stack_weight){ key->tool_id, key->process_id, key->stack_id });
	return collector->weights->entries.count;
}

static struct stack_weight *find_entry(struct collector *collector, const struct stack_weight *key)
{
	uint32_t *first = &collector->first_entry[key->stack_id];

	*first = *first ?: add_entry(collector, key);

	struct stack_weight *entry = &collector->weights->entries.items[*first - 1];
	uint32_t owner = key->tool_id;

	if (entry->tool_id == key->tool_id && entry->process_id == key->process_id)
		return entry;
	if (collector->weights->per_process) {
		union map_value *number = map_at(&collector->owners,
						 map_pair(key->process_id, key->tool_id));

		owner = number->number = number->number ?: (int64_t)collector->owners.count;
	}

	union map_value *later = map_at(&collector->later_entries, map_pair(owner, key->stack_id));

	later->number = later->number ?: add_entry(collector, key);
	return &collector->weights->entries.items[later->number - 1];
}

static void add_waiting(struct collector *collector)
{
	const struct stack_weight *end = collector->waiting + TAKE(collector->waiting_count, 0);

	for (const struct stack_weight *sample = collector->waiting; sample < end; sample++) {
		uint32_t first = collector->first_entry[sample->stack_id];

		if (first)
			__builtin_prefetch(&collector->weights->entries.items[first - 1]);
	}
	for (const struct stack_weight *sample = collector->waiting; sample < end; sample++) {
		struct stack_weight *entry = find_entry(collector, sample);

		entry->samples++;
		entry->weight += sample->weight;
	}
}

static void collect_sample(void *context, const struct sample_row *sample)
{
	struct collector *collector = context;
	struct weights *weights = collector->weights;

	__builtin_prefetch(&collector->first_entry[sample->stack_id]);
	collector->waiting[collector->waiting_count++] = (struct stack_weight){
		.tool_id = forest_exec_tool(collector->forest, sample->exec_id),
		.process_id = weights->per_process ? sample->process_id : 0,
		.stack_id = sample->stack_id,
		.weight = sample->weight,
	};
	weights_count(weights, collector->forest, sample);
	if (collector->waiting_count == WAITING_SAMPLES)
		add_waiting(collector);
}

/* A counting sort, which is linear and keeps the order within a tool. */
static void group_by_tool(struct weights *weights, uint32_t tool_count)
{
	AUTO_FREE size_t *starts = xcalloc((size_t)tool_count + 2, sizeof(*starts));
	struct stack_weight *grouped = xcalloc(weights->entries.count + 1, sizeof(*grouped));

	vec_for_each(entry, &weights->entries)
		starts[entry->tool_id + 1]++;
	for (uint32_t id = 1; id <= tool_count; id++)
		starts[id] += starts[id - 1];
	vec_for_each(entry, &weights->entries)
		grouped[starts[entry->tool_id]++] = *entry;
	free(weights->entries.items);
	weights->entries.items = grouped;
	weights->entries.capacity = weights->entries.count;
}

struct error *weights_collect(struct scope *scope, struct weights *weights)
{
	TRY(scope_load_stacks(scope));

	AUTO_FREE uint32_t *first_entry = xcalloc(scope->stacks->nodes.count, sizeof(*first_entry));
	struct collector collector = { scope->forest, weights, first_entry };
	struct error *error = weights_scan(scope, weights->kind, collect_sample, &collector);

	add_waiting(&collector);
	map_deinit(&collector.later_entries);
	map_deinit(&collector.owners);
	weights->in_ns = weights_are_time(scope, weights->kind);
	group_by_tool(weights, scope->forest->tool_count);
	return error;
}

struct leaf_collector {
	const struct scope *scope;
	struct weights *weights;
	struct map *by_leaf;
};

static void add_to_leaf(const struct leaf_collector *collector, uint32_t tool_id,
			uint32_t function_id, enum stack_end stack_end, struct weight_sum term)
{
	add_to_sums(collector->weights, tool_id, stack_end, term);
	if (function_id)
		map_at(collector->by_leaf, map_pair(tool_id, function_id))->number += term.weight;
}

static void collect_leaf(void *context, const struct sample_row *sample)
{
	const struct leaf_collector *collector = context;
	const struct scope *scope = collector->scope;

	add_to_leaf(collector, forest_exec_tool(scope->forest, sample->exec_id),
		    stacks_function_id(scope->stacks, sample->stack_id), sample->stack_end,
		    (struct weight_sum){ 1, sample->weight });
}

/*
 * The totals of format 1 have no weights. perf's CPU clock gives every sample the same, so those
 * can be filled in. Returns false if some cannot.
 */
static bool fill_in_weights(const struct scope *scope, sample_total_row_vec *totals)
{
	bool fixed_period = string_equal(scope->run->sampler, "perf") &&
			    scope_samples_time(scope) && scope->run->frequency_hz > 0;
	int64_t room = INT64_MAX / 4 / NS_PER_S; /* in samples, before a sum could overflow */

	vec_for_each(total, totals) {
		if (known(total->weight))
			continue;
		if (!fixed_period || (room -= total->samples) < 0)
			return false;
		total->weight = total->samples * (NS_PER_S / scope->run->frequency_hz);
	}
	return true;
}

struct error *weights_collect_leaves(struct scope *scope, struct weights *weights,
				     struct map *by_leaf)
{
	struct leaf_collector collector = { scope, weights, by_leaf };
	AUTO_VEC sample_total_row_vec totals = {};

	weights->in_ns = scope_samples_time(scope);
	if (scope->selection.everything)
		TRY(sample_totals_load(scope->db, &totals));
	if (!scope->selection.everything || !fill_in_weights(scope, &totals))
		return weights_scan(scope, WEIGHT_SAMPLED, collect_leaf, &collector);
	vec_for_each(total, &totals) {
		if (total->tool_id > scope->forest->tool_count)
			return db_damaged(scope->db,
					  "a total of samples has a tool that is not listed");
		add_to_leaf(&collector, total->tool_id, total->function_id, total->stack_end,
			    (struct weight_sum){ total->samples, total->weight });
	}
	return NULL;
}

void weights_deinit(struct weights *weights)
{
	vec_deinit(&weights->by_tool);
	vec_deinit(&weights->entries);
}

bool weights_exist(const struct scope *scope, enum weight_kind kind)
{
	return samples_exist(scope->db, kinds[kind].table);
}

struct error *weights_explain_none(const struct scope *scope, enum weight_kind kind)
{
	const char *path = db_path(scope->db), *noun = kinds[kind].words.noun;
	const char *cause = "the command used too little CPU time to be sampled";
	const char *remedy = "record a longer run, or raise -F; stackpulse-tree needs no samples";

	if (weights_exist(scope, kind))
		return error_remedy(error_new("none of the %ss in %s pass the filters", noun, path),
				    "loosen them; stackpulse-tree --summary shows what ran");
	if (kind == WEIGHT_CODE) {
		cause = "no probe read a compiler or a script";
		remedy = "readings come from GCC 9 to 16, make, Python, Perl and bash unless "
			 "--no-probes is given; for clang, add -ftime-trace to its flags";
	} else if (kind == WEIGHT_OFF_CPU && scope->run->off_cpu_recorded) {
		cause = "no thread blocked";
		remedy = "leave out --off-cpu to see where the CPU time went";
	} else if (kind == WEIGHT_OFF_CPU) {
		cause = "it was recorded without --off-cpu";
		remedy = "record again with stackpulse-run --off-cpu";
	} else if (string_equal(scope->run->sampler, "none") || !scope->run->frequency_hz) {
		cause = "it was recorded with sampling off (-F 0 or --sampler none, or no sampler "
			"was permitted)";
		remedy = "record again with sampling on; stackpulse-tree needs no samples";
	} else if (!scope_samples_time(scope)) {
		cause = "its event happened too rarely to be sampled";
	}
	return error_remedy(error_new("%s holds no %ss: %s", path, noun, cause), "%s", remedy);
}

void weights_add_column(struct table *table, const struct weights *weights, const char *name)
{
	AUTO_FREE char *full = xasprintf("%s_%s", name, weights->in_ns ? "ns" : "events");

	table_add_column(table,
			 (struct column){ full, weights->in_ns ? COLUMN_DURATION : COLUMN_COUNT });
}
