/* Comparing command lines as sets of flags. */
#include "analyze/diff/flags.h"

#include <inttypes.h>
#include <xxhash.h>

#include "analyze/diff/flag_set.h"

#define MIN_GROWTH 0.1

static struct error *read_flags(struct db *db, const u32_vec *command_ids, struct flag_set *set)
{
	vec_for_each(id, command_ids)
		flag_set_add_command(set, db_argv(db, *id));
	return db_lookup_error(db);
}

uint64_t flags_hash_command(struct diff *diff, enum side side, uint32_t command_id)
{
	struct argv arguments = db_argv(diff->sides[side].db, command_id);

	return XXH3_64bits(arguments.bytes, arguments.size);
}

struct error *flags_compare(struct diff *diff, const u32_vec *old_command_ids,
			    const u32_vec *new_command_ids, struct change *row)
{
	AUTO_FLAG_SET struct flag_set old = { &diff->moves }, new = {};

	TRY(read_flags(diff->sides[OLD_SIDE].db, old_command_ids, &old));
	TRY(read_flags(diff->sides[NEW_SIDE].db, new_command_ids, &new));

	AUTO_FREE char *removed = flag_set_minus(&old, &new), *added = flag_set_minus(&new, &old);

	row->flags_removed = dict_intern(&diff->strings, removed);
	row->flags_added = dict_intern(&diff->strings, added);
	return NULL;
}

char *flags_describe(const struct change *row)
{
	if (row->flags_removed && row->flags_added)
		return xasprintf("%s -> %s", row->flags_removed, row->flags_added);
	if (row->flags_removed)
		return xasprintf("removed %s", row->flags_removed);
	return row->flags_added ? xasprintf("added %s", row->flags_added) : xstrdup("");
}

static int64_t size_of_change(const struct step_group *group)
{
	return imaxabs(group->cost[NEW_SIDE] - group->cost[OLD_SIDE]);
}

static int compare_groups(const void *a, const void *b)
{
	const struct step_group *left = a, *right = b;

	return COMPARE(size_of_change(right), size_of_change(left)) ?:
		       strcmp(left->change, right->change);
}

step_group_vec group_steps(struct diff *diff, const struct changes *steps, enum setting setting)
{
	AUTO(dict_deinit) struct dict descriptions = {};
	step_group_vec groups = {};

	vec_for_each(row, &steps->rows) {
		AUTO_FREE char *flags = setting == SETTING_FLAGS ? flags_describe(row) : NULL;
		const char *change = flags ?: row->environment;

		if (!change || !*change)
			continue;

		uint32_t index = dict_at_string(&descriptions, change)->index;

		vec_resize(&groups, descriptions.entries.count);
		groups.items[index].change = dict_intern(&diff->strings, change);
		groups.items[index].steps++;
		groups.items[index].grown_steps += change_excess(row) > MIN_GROWTH * row->expected;
		for_each_side(side)
			groups.items[index].cost[side] += row->cost[side];
	}
	vec_sort(&groups, compare_groups);
	return groups;
}
