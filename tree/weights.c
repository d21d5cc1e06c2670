/* Weighing the samples in a scope, and adding them up. */
#include "tree/weights.h"

#include "base/text.h"
#include "base/units.h"

/* How many CPUs were busy is judged over a slice of this many sampling periods. */
#define PERIODS_PER_SLICE 10

struct scan {
	const struct scope *scope;
	sample_visitor *visit;
	void *context;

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
	if (scan->scope->selection.everything ||
	    selection_has_sample(&scan->scope->selection, valid.process_id, valid.exec_id,
				 valid.time_ns))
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

struct error *weights_scan(struct scope *scope, enum weight_kind kind, sample_visitor *visit,
			   void *context)
{
	struct scan scan = { scope, visit, context };

	TRY(scope_load_stacks(scope));
	if (kind != WEIGHT_WALL)
		return stacks_scan(scope->db, scope->stacks,
				   kind == WEIGHT_OFF_CPU ? TABLE_OF_WAITS : TABLE_OF_SAMPLES,
				   pass_on, &scan);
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

/* Entries are numbered from 1. Most stacks have a single one, which is found with no hashing. */
struct collector {
	const struct forest *forest;
	struct weights *weights;
	uint32_t *first_entry; /* by stack id */
	struct map later_entries; /* by owner and stack id */
	struct map owners; /* a number for each process and tool, with per_process */
};

static uint32_t add_entry(struct collector *collector, const struct stack_weight *key)
{
	vec_push(&collector->weights->entries, *key);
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

static void collect_sample(void *context, const struct sample_row *sample)
{
	struct collector *collector = context;
	struct weights *weights = collector->weights;
	const struct stack_weight key = {
		.tool_id = forest_exec_tool(collector->forest, sample->exec_id),
		.process_id = weights->per_process ? sample->process_id : 0,
		.stack_id = sample->stack_id,
	};
	struct stack_weight *entry = find_entry(collector, &key);

	entry->samples++;
	entry->weight += sample->weight;
	weights_count(weights, sample);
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

	map_deinit(&collector.later_entries);
	map_deinit(&collector.owners);
	weights->in_ns = weights_are_time(scope, weights->kind);
	group_by_tool(weights, scope->forest->tool_count);
	return error;
}

void weights_deinit(struct weights *weights)
{
	vec_deinit(&weights->entries);
}

bool weights_exist(const struct scope *scope, enum weight_kind kind)
{
	AUTO_QUERY struct query query = db_query(scope->db, kind == WEIGHT_OFF_CPU ?
								    "SELECT 1 FROM wait LIMIT 1" :
								    "SELECT 1 FROM sample LIMIT 1");

	return query_next(&query);
}

struct error *weights_explain_none(const struct scope *scope, enum weight_kind kind)
{
	const char *path = db_path(scope->db), *what = kind == WEIGHT_OFF_CPU ? "waits" : "samples";
	const char *cause = "the command used too little CPU time to be sampled";
	const char *remedy = "record a longer run, or raise -F; stackpulse-tree needs no samples";

	if (weights_exist(scope, kind))
		return error_remedy(error_new("none of the %s in %s pass the filters", what, path),
				    "loosen them; stackpulse-tree --summary shows what ran");
	if (kind == WEIGHT_OFF_CPU && scope->run->off_cpu_recorded) {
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
	return error_remedy(error_new("%s holds no %s: %s", path, what, cause), "%s", remedy);
}

void weights_add_column(struct table *table, const struct weights *weights, const char *name)
{
	AUTO_FREE char *full = xasprintf("%s_%s", name, weights->in_ns ? "ns" : "events");

	table_add_column(table,
			 (struct column){ full, weights->in_ns ? COLUMN_DURATION : COLUMN_COUNT });
}
