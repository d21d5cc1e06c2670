/*
 * A compile did the same work if the same programs had the same arguments, read and wrote exactly
 * as many bytes, and needed as much memory. An edit to a source or header changes one of those.
 */
#include "analyze/diff/yardstick.h"

#include <math.h>
#include <xxhash.h>

#include "analyze/diff/noise.h"
#include "analyze/graph/sources.h"
#include "base/text.h"
#include "toolchain/tools.h"

/* The peak of one compile varies by about 1% with the layout of its address space. */
#define MAX_MEMORY_GAP 0.02
/* A compile that strays this far from the others changed in a way that its fingerprint missed. */
#define MAX_STRAY_FACTOR 1.3
#define MIN_COMPILES 3
#define MIN_SHARE_OF_RUN 0.1

struct compile {
	uint64_t fingerprint;
	int64_t cpu_ns, max_rss_bytes, written_bytes;
	bool incomplete; /* a figure of one of its processes is not known */
};

static void add_process(struct compile *compile, struct db *db, const struct process_row *process)
{
	const char *exe = db_string(db, process->exe_id) ?: "";
	const int64_t bytes[] = { process->read_bytes, process->write_bytes };

	compile->incomplete |= !known(process->read_bytes) || !known(process->write_bytes) ||
			       !known(process->max_rss_bytes);
	compile->fingerprint += XXH3_64bits_withSeed(bytes, sizeof(bytes),
						     XXH3_64bits(exe, strlen(exe)));
	compile->max_rss_bytes = MAX(compile->max_rss_bytes, process->max_rss_bytes);
	compile->written_bytes = MAX(compile->written_bytes, process->write_bytes);
}

/* Returns, by process id, the number from 1 of the compile that each process is part of, or 0. */
static uint32_t *gather_compiles(struct yardstick *yardstick, const struct forest *forest,
				 const bool *is_compiler)
{
	AUTO_FREE uint32_t *owners = sources_find_owners(forest);
	uint32_t *numbers = xcalloc((size_t)forest->process_count + 1, sizeof(*numbers));

	forest_for_each(process, forest) {
		uint32_t id = process->id;

		if (owners[id] == id && process->source_id && is_compiler[process->tool_id]) {
			struct argv argv = db_argv(forest->db, process->command_id);

			vec_push(&yardstick->compiles,
				 (struct compile){ XXH3_64bits(argv.bytes, argv.size) });
			numbers[id] = yardstick->compiles.count;
		}
		numbers[id] = numbers[owners[id]];
		if (numbers[id])
			add_process(&yardstick->compiles.items[numbers[id] - 1], forest->db,
				    process);
		yardstick->cpu_ns += known_or(process->cpu_ns, 0);
	}
	return numbers;
}

void yardstick_init(struct yardstick *yardstick, const struct forest *forest)
{
	AUTO_FREE bool *is_compiler = xcalloc((size_t)forest->tool_count + 1, sizeof(bool));

	for (uint32_t id = 1; id <= forest->tool_count; id++)
		is_compiler[id] = tool_kind(forest->tools[id]) == TOOL_COMPILER;

	AUTO_FREE uint32_t *numbers = gather_compiles(yardstick, forest, is_compiler);

	/* By exec, since a shell may work for a while before it becomes the compiler. */
	for (uint32_t id = 1; id <= forest->exec_count; id++) {
		const struct exec_row *exec = &forest->execs[id];
		uint32_t number = numbers[exec->process_id];

		if (number && is_compiler[exec->tool_id])
			yardstick->compiles.items[number - 1].cpu_ns += known_or(exec->cpu_ns, 0);
	}
	vec_for_each(compile, &yardstick->compiles)
		if (!compile->incomplete && compile->written_bytes > 0 && compile->cpu_ns > 0)
			map_at(&yardstick->numbers, compile->fingerprint)->number =
				compile - yardstick->compiles.items + 1;
}

void yardstick_deinit(struct yardstick *yardstick)
{
	vec_deinit(&yardstick->compiles);
	map_deinit(&yardstick->numbers);
}

struct timed_twice {
	double old_ns, new_ns;
};

double yardstick_slowness(const struct yardstick *old, const struct yardstick *new)
{
	AUTO_VEC VEC(struct timed_twice) pairs = {};
	AUTO_VEC VEC(double) ratios = {};
	struct timed_twice sum = {};

	map_for_each(slot, &new->numbers) {
		const union map_value *number = map_find(&old->numbers, slot->key);
		const struct compile *now = &new->compiles.items[slot->value.number - 1];
		const struct compile *then = number ? &old->compiles.items[number->number - 1] :
						      NULL;

		if (!then || fabs((double)now->max_rss_bytes - then->max_rss_bytes) >
				     MAX_MEMORY_GAP * then->max_rss_bytes)
			continue;
		vec_push(&pairs, (struct timed_twice){ then->cpu_ns, now->cpu_ns });
		vec_push(&ratios, (double)now->cpu_ns / then->cpu_ns);
	}
	if (pairs.count < MIN_COMPILES)
		return 0;

	double typical = lower_median(ratios.items, ratios.count);

	vec_for_each(pair, &pairs) {
		if (fabs(log(pair->new_ns / pair->old_ns / typical)) > log(MAX_STRAY_FACTOR))
			continue;
		sum.old_ns += pair->old_ns;
		sum.new_ns += pair->new_ns;
	}
	return sum.new_ns >= MIN_SHARE_OF_RUN * new->cpu_ns ? sum.new_ns / sum.old_ns : 0;
}
