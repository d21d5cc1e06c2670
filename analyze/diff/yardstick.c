/*
 * A compile did the same work if the same programs had the same arguments, read and wrote exactly
 * as many bytes, and needed as much memory. Nearly any edit changes one of those.
 */
#include "analyze/diff/yardstick.h"

#include <math.h>
#include <xxhash.h>

#include "analyze/diff/noise.h"
#include "analyze/graph/sources.h"
#include "toolchain/tools.h"

/* The peak of one compile varies by about 1% with the layout of its address space. */
#define MAX_MEMORY_GAP 0.02
/* A busy neighbour slows a compile by less. So this one changed, though its fingerprint did not. */
#define MAX_STRAY_FACTOR 2
#define MIN_COMPILES 3
#define MIN_DRIVERS 5
/* The unchanged compiles must have this share of the run's CPU time. */
#define MIN_SHARE_OF_RUN 0.1
/* Fewer baselines cannot show how well the drivers follow the machine. */
#define MIN_READINGS_FOR_DRIVERS 3
/* The two kinds may always differ by this much. */
#define MIN_DISAGREEMENT 0.1

/* A compiler that was given a source, with its helpers. */
struct compile {
	const struct process_row *owner;
	uint64_t fingerprint;
	int64_t cpu_ns, owner_cpu_ns; /* only of the execs that are compilers */
	int64_t max_rss_bytes, written_bytes;
	bool incomplete; /* a figure of one of its processes is not known */
	bool has_compiler_proper;
};

typedef VEC(struct compile) compile_vec;

static uint64_t fingerprint_of(struct db *db, const struct process_row *process)
{
	const char *exe = db_string(db, process->exe_id) ?: "";
	const int64_t bytes[] = { process->read_bytes, process->write_bytes };

	return XXH3_64bits_withSeed(bytes, sizeof(bytes), XXH3_64bits(exe, strlen(exe)));
}

static void add_process(struct compile *compile, struct db *db, const struct process_row *process)
{
	compile->incomplete |= !known(process->read_bytes) || !known(process->write_bytes) ||
			       !known(process->max_rss_bytes);
	compile->fingerprint += fingerprint_of(db, process);
	compile->max_rss_bytes = MAX(compile->max_rss_bytes, process->max_rss_bytes);
	compile->written_bytes = MAX(compile->written_bytes, process->write_bytes);
}

static void add_exec(struct compile *compile, const struct exec_row *exec)
{
	compile->cpu_ns += known_or(exec->cpu_ns, 0);
	if (exec->process_id == compile->owner->id)
		compile->owner_cpu_ns += known_or(exec->cpu_ns, 0);
	else
		compile->has_compiler_proper = true;
}

static compile_vec find_compiles(const struct forest *forest)
{
	AUTO_FREE bool *is_compiler = xcalloc((size_t)forest->tool_count + 1, sizeof(bool));
	AUTO_FREE uint32_t *owners = sources_find_owners(forest);
	/* By process id: the place, from 1, of the compile that it is part of. */
	AUTO_FREE uint32_t *numbers = xcalloc((size_t)forest->process_count + 1, sizeof(*numbers));
	compile_vec compiles = {};

	vec_reserve(&compiles, 1);
	for (uint32_t id = 1; id <= forest->tool_count; id++)
		is_compiler[id] = tool_kind(forest->tools[id]) == TOOL_COMPILER;
	forest_for_each(process, forest) {
		uint32_t id = process->id;

		if (owners[id] == id && process->source_id && is_compiler[process->tool_id]) {
			struct argv argv = db_argv(forest->db, process->command_id);

			vec_push(&compiles,
				 (struct compile){ process, XXH3_64bits(argv.bytes, argv.size) });
			numbers[id] = compiles.count;
		}
		numbers[id] = numbers[owners[id]];
		if (numbers[id])
			add_process(&compiles.items[numbers[id] - 1], forest->db, process);
	}
	/* By exec, since a shell may work for a while before it becomes the compiler. */
	for (uint32_t id = 1; id <= forest->exec_count; id++) {
		const struct exec_row *exec = &forest->execs[id];

		if (numbers[exec->process_id] && is_compiler[exec->tool_id])
			add_exec(&compiles.items[numbers[exec->process_id] - 1], exec);
	}
	return compiles;
}

static void add_work(struct yardstick *yardstick, enum yardstick_kind kind, uint64_t fingerprint,
		     int64_t cpu_ns, int64_t max_rss_bytes)
{
	int64_t *number = &map_at(&yardstick->numbers[kind], fingerprint)->number;

	if (!*number) {
		vec_push(&yardstick->works, (struct fixed_work){ .max_rss_bytes = max_rss_bytes });
		*number = yardstick->works.count;
	}
	yardstick->works.items[*number - 1].count++;
	yardstick->works.items[*number - 1].log_ns_sum += log((double)cpu_ns);
}

void yardstick_init(struct yardstick *yardstick, const struct forest *forest)
{
	AUTO_VEC compile_vec compiles = find_compiles(forest);
	/* Much of a driver's time is what tracing it costs, which differs by capture. */
	const char *capture = db_run(forest->db)->capture ?: "";
	uint64_t capture_hash = XXH3_64bits(capture, strlen(capture));

	forest_for_each(process, forest)
		yardstick->cpu_ns += known_or(process->cpu_ns, 0);
	vec_for_each(compile, &compiles) {
		if (compile->incomplete || compile->written_bytes <= 0 || compile->cpu_ns <= 0)
			continue;
		add_work(yardstick, YARDSTICK_COMPILES, compile->fingerprint, compile->cpu_ns,
			 compile->max_rss_bytes);
		if (compile->has_compiler_proper && compile->owner_cpu_ns > 0)
			add_work(yardstick, YARDSTICK_DRIVERS,
				 fingerprint_of(forest->db, compile->owner) + capture_hash,
				 compile->owner_cpu_ns, 0);
	}
}

void yardstick_deinit(struct yardstick *yardstick)
{
	vec_deinit(&yardstick->works);
	for (int kind = 0; kind < YARDSTICK_KINDS; kind++)
		map_deinit(&yardstick->numbers[kind]);
}

/* The geometric mean, which an interrupt in one short process hardly moves. */
static double usual_ns(const struct fixed_work *work)
{
	return exp(work->log_ns_sum / work->count);
}

/* Work that both runs did, and the time that it took in each. */
struct shared_work {
	int64_t count;
	double old_ns, new_ns;
};

static struct shared_work sum_shared_work(const struct yardstick *old, const struct yardstick *new,
					  enum yardstick_kind kind)
{
	AUTO_VEC VEC(struct shared_work) shared = {};
	AUTO_VEC VEC(double) ratios = {};
	struct shared_work sum = {};

	map_for_each(slot, &new->numbers[kind]) {
		const union map_value *number = map_find(&old->numbers[kind], slot->key);
		const struct fixed_work *now = &new->works.items[slot->value.number - 1];
		const struct fixed_work *then = number ? &old->works.items[number->number - 1] :
							 NULL;

		if (!then || fabs((double)now->max_rss_bytes - then->max_rss_bytes) >
				     MAX_MEMORY_GAP * then->max_rss_bytes)
			continue;

		int64_t count = MIN(now->count, then->count);
		double old_ns = count * usual_ns(then), new_ns = count * usual_ns(now);

		vec_push(&shared, (struct shared_work){ count, old_ns, new_ns });
		vec_push(&ratios, new_ns / old_ns);
	}

	double typical = ratios.count ? lower_median(ratios.items, ratios.count) : 0;

	vec_for_each(work, &shared) {
		if (fabs(log(work->new_ns / work->old_ns / typical)) > log(MAX_STRAY_FACTOR))
			continue;
		sum.count += work->count;
		sum.old_ns += work->old_ns;
		sum.new_ns += work->new_ns;
	}
	return sum;
}

struct yardstick_reading yardstick_read(const struct yardstick *old, const struct yardstick *new)
{
	struct shared_work compiles = sum_shared_work(old, new, YARDSTICK_COMPILES);
	struct shared_work drivers = sum_shared_work(old, new, YARDSTICK_DRIVERS);
	struct yardstick_reading reading = { { [YARDSTICK_NONE] = 1 }, old->cpu_ns };

	if (compiles.count >= MIN_COMPILES && compiles.new_ns >= MIN_SHARE_OF_RUN * new->cpu_ns)
		reading.slowness[YARDSTICK_COMPILES] = compiles.new_ns / compiles.old_ns;
	if (drivers.count >= MIN_DRIVERS)
		reading.slowness[YARDSTICK_DRIVERS] = drivers.new_ns / drivers.old_ns;
	return reading;
}

/* Corrected and uncorrected figures would not be alike, so a kind serves all baselines or none. */
static bool all_know(const struct yardstick_reading *readings, size_t count,
		     enum yardstick_kind kind)
{
	for (size_t i = 0; i < count; i++)
		if (!readings[i].slowness[kind])
			return false;
	return true;
}

/* If so, the compiles only look unchanged: an edit may have turned one digit into another. */
static bool compiles_outgrew_drivers(const struct yardstick_reading *readings, size_t count)
{
	struct spread gaps = {};

	for (size_t i = 0; i < count; i++)
		spread_add(&gaps, log(readings[i].slowness[YARDSTICK_COMPILES] /
				      readings[i].slowness[YARDSTICK_DRIVERS]));
	return gaps.mean > fmax(spread_noise(&gaps), MIN_DISAGREEMENT);
}

static double relative_noise(const struct yardstick_reading *readings, size_t count,
			     enum yardstick_kind kind)
{
	struct spread totals = {};

	for (size_t i = 0; i < count; i++)
		spread_add(&totals, readings[i].cpu_ns * readings[i].slowness[kind]);
	return spread_noise(&totals) / totals.mean;
}

enum yardstick_kind yardstick_choose(const struct yardstick_reading *readings, size_t count)
{
	bool has_drivers = count >= MIN_READINGS_FOR_DRIVERS &&
			   all_know(readings, count, YARDSTICK_DRIVERS);

	if (all_know(readings, count, YARDSTICK_COMPILES) &&
	    !(has_drivers && compiles_outgrew_drivers(readings, count)))
		return YARDSTICK_COMPILES;
	/* On a quiet machine, the drivers would add more noise than they take out. */
	if (has_drivers && relative_noise(readings, count, YARDSTICK_DRIVERS) <
				   relative_noise(readings, count, YARDSTICK_NONE))
		return YARDSTICK_DRIVERS;
	return YARDSTICK_NONE;
}
