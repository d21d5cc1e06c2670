/*
 * Summing RSS over time. A reading holds until the next, and the first also from the start of its
 * process. A process's own peak, which readings can miss, takes the place of its highest reading.
 */
#include "analyze/load/memory_load.h"
#include "schema/read/tables.h"
#include "schema/run_facts.h"

/* No sum of such readings overflows, whatever a damaged file holds. */
#define MAX_RSS_BYTES (INT64_C(1) << 42)

/* Where a process's highest level is in the list. */
struct highest {
	bool found;
	uint32_t index;
};

static void add_level(rss_level_vec *levels, uint32_t id, int64_t time_ns, int64_t rss_bytes)
{
	vec_push(levels, (struct rss_level){ time_ns, MIN(MAX(rss_bytes, 0), MAX_RSS_BYTES), id,
					     levels->count });
}

static struct error *read_levels(const struct scope *scope, rss_level_vec *levels)
{
	const struct forest *forest = scope->forest;
	AUTO_FREE struct highest *highest = xcalloc(forest->process_count + 1, sizeof(*highest));
	AUTO_VEC gauge_row_vec gauges = {};

	TRY(gauges_load(scope->db, &gauges));
	vec_for_each(gauge, &gauges) {
		uint32_t id = gauge->process_id;

		if (gauge->rss_bytes <= 0 || !id || id > forest->process_count ||
		    !selection_has(&scope->selection, id))
			continue;

		const struct process_row *process = &forest->processes[id];
		int64_t time_ns = highest[id].found ? gauge->time_ns : 0;

		if (time_ns >= forest_end_ns(forest, process))
			continue;
		add_level(levels, id, MAX(time_ns, forest_start_ns(process)), gauge->rss_bytes);
		if (!highest[id].found ||
		    vec_last(levels).rss_bytes >= levels->items[highest[id].index].rss_bytes)
			highest[id] = (struct highest){ true, levels->count - 1 };
	}
	forest_for_each(process, forest) {
		if (!selection_has(&scope->selection, process->id))
			continue;
		if (!highest[process->id].found) {
			highest[process->id] = (struct highest){ true, levels->count };
			add_level(levels, process->id, forest_start_ns(process), 0);
		}

		struct rss_level *top = &levels->items[highest[process->id].index];

		top->rss_bytes = MIN(MAX(top->rss_bytes, process->max_rss_bytes), MAX_RSS_BYTES);
		add_level(levels, process->id, forest_end_ns(forest, process), 0);
	}
	return NULL;
}

static int compare_time(const void *a, const void *b)
{
	const struct rss_level *left = a, *right = b;

	return COMPARE(left->time_ns, right->time_ns) ?: COMPARE(left->order, right->order);
}

static int compare_size(const void *a, const void *b)
{
	const struct resident *left = a, *right = b;

	return COMPARE(right->rss_bytes, left->rss_bytes) ?:
		       COMPARE(left->process_id, right->process_id);
}

/* Notes that the total was `bytes` from one time to another. */
static void note_total(struct memory_load *load, int64_t bytes, int64_t start_ns, int64_t end_ns)
{
	const struct slices *slices = &load->slices;

	if (!overlap_ns(start_ns, end_ns, slices->from_ns, slices->to_ns))
		return;
	for (size_t i = slice_at(slices, start_ns); i <= slice_at(slices, end_ns - 1); i++)
		load->rss_bytes[i] = MAX(load->rss_bytes[i], bytes);
	if (bytes > load->summed_bytes) {
		load->summed_bytes = bytes;
		load->peak_ns = MAX(start_ns, slices->from_ns);
	}
}

struct error *memory_load_read(const struct scope *scope, size_t slice_count,
			       struct memory_load *out)
{
	AUTO_FREE int64_t *now = xcalloc(scope->forest->process_count + 1, sizeof(*now));
	int64_t total_bytes = 0, since_ns = 0;

	*out = (struct memory_load){ .slices = slices_of(scope, slice_count) };
	out->rss_bytes = xcalloc(out->slices.count, sizeof(*out->rss_bytes));
	TRY(read_levels(scope, &out->levels));
	vec_sort(&out->levels, compare_time);
	vec_for_each(level, &out->levels) {
		note_total(out, total_bytes, since_ns, level->time_ns);
		total_bytes += level->rss_bytes - now[level->process_id];
		now[level->process_id] = level->rss_bytes;
		since_ns = level->time_ns;
	}

	int64_t limit_bytes = run_usable_memory_bytes(scope->run) > 0 ?
				      run_usable_memory_bytes(scope->run) :
				      INT64_MAX;

	out->peak_bytes = MIN(out->summed_bytes, limit_bytes);
	for (size_t i = 0; i < out->slices.count; i++)
		out->rss_bytes[i] = MIN(out->rss_bytes[i], limit_bytes);

	/* Every process has ended, so `now` is all zeros again. */
	vec_for_each(level, &out->levels)
		if (out->peak_bytes && level->time_ns <= out->peak_ns)
			now[level->process_id] = level->rss_bytes;
	for (uint32_t id = 1; id <= scope->forest->process_count; id++)
		if (now[id])
			vec_push(&out->at_peak, (struct resident){ id, now[id] });
	vec_sort(&out->at_peak, compare_size);
	return NULL;
}

void memory_load_deinit(struct memory_load *load)
{
	free(load->rss_bytes);
	vec_deinit(&load->at_peak);
	vec_deinit(&load->levels);
}
