/* Most steps of a build share an environment, so each pair of environments is compared once. */
#include "analyze/diff/variables.h"

#include <xxhash.h>

#include "analyze/rerun/environment.h"
#include "toolchain/temporary.h"

struct variables {
	struct diff *diff;
	struct environments *environments[SIDES];
	uint64_t *histories[SIDES]; /* by exec id: a hash of all the changes that led to it */
	struct dict differences; /* by the identities of both environments */
};

static struct error *trace_histories(void *context, enum side side)
{
	struct variables *variables = context;
	const struct forest *forest = variables->diff->sides[side].scope->forest;
	struct environments *environments = environments_create(forest);
	uint64_t *histories = xcalloc((size_t)forest->exec_count + 1, sizeof(*histories));

	for (uint32_t id = 1; id <= forest->exec_count; id++) {
		uint32_t previous = environments_previous_exec(environments, id);
		uint32_t changes = forest->execs[id].environment_id;

		/* An exec that was stored before its predecessor shares with no other. */
		histories[id] = previous < id ? histories[previous] : id;
		if (changes)
			histories[id] = XXH3_64bits_withSeed(&changes, sizeof(changes),
							     histories[id]);
	}
	variables->environments[side] = environments;
	variables->histories[side] = histories;
	return NULL;
}

struct variables *variables_create(struct diff *diff)
{
	struct variables *variables = NEW(struct variables);

	variables->diff = diff;
	on_both_sides(trace_histories, variables);
	return variables;
}

void variables_destroy(struct variables *variables)
{
	for_each_side(side) {
		environments_destroy(variables->environments[side]);
		free(variables->histories[side]);
	}
	dict_deinit(&variables->differences);
	free(variables);
}

/* Temporary names and a moved directory are no difference. */
static void read_side(const struct variables *variables, enum side side, uint32_t process_id,
		      string_vec *entries)
{
	environments_of(variables->environments[side], process_id, entries);
	vec_for_each(entry, entries) {
		AUTO_TEXT struct text masked = {}, moved = {};

		temporary_mask(&masked, *entry);
		if (side == OLD_SIDE)
			moves_follow_argument(&variables->diff->moves, &moved,
					      text_string(&masked));
		free(*entry);
		*entry = text_take(side == OLD_SIDE ? &moved : &masked);
	}
}

static const char *describe(const struct variables *variables, const uint32_t process_ids[SIDES])
{
	AUTO(string_vec_deinit) string_vec old = {}, new = {};

	read_side(variables, OLD_SIDE, process_ids[OLD_SIDE], &old);
	read_side(variables, NEW_SIDE, process_ids[NEW_SIDE], &new);

	AUTO_FREE char *line = environment_differences(&old, &new);

	return dict_intern(&variables->diff->strings, line);
}

const char *variables_compare(struct variables *variables, const uint32_t process_ids[SIDES])
{
	size_t known_pairs = variables->differences.entries.count;
	uint64_t identities[SIDES][2];

	for_each_side(side) {
		const struct forest *forest = variables->diff->sides[side].scope->forest;
		uint32_t exec_id = environments_last_exec(variables->environments[side],
							  process_ids[side]);

		identities[side][0] = variables->histories[side][exec_id];
		identities[side][1] = forest->execs[exec_id].variables_id;
	}

	struct dict_entry *entry = dict_at(&variables->differences, identities, sizeof(identities));

	if (entry->index == known_pairs)
		entry->value.pointer = (void *)describe(variables, process_ids);
	return entry->value.pointer;
}
