/* Comparing command lines as sets of flags. Files are left out: steps are matched by those. */
#include "analyze/diff/flags.h"

#include <inttypes.h>
#include <xxhash.h>

#include "base/escape.h"
#include "toolchain/flags.h"
#include "toolchain/temporary.h"

#define MIN_GROWTH 0.1

static void add_word(const struct diff *diff, enum side side, struct text *flag, const char *word)
{
	AUTO_TEXT struct text masked = {}, moved = {};

	temporary_mask(&masked, word);
	if (side == OLD_SIDE)
		moves_follow_argument(&diff->moves, &moved, text_string(&masked));
	escape_shell_word(flag, text_string(side == OLD_SIDE ? &moved : &masked));
}

/* The flags of one side of a step. */
struct flag_set {
	const struct diff *diff;
	enum side side;
	struct dict *flags;
};

static void add_flag(void *context, const char *option, const char *value)
{
	const struct flag_set *set = context;
	AUTO_TEXT struct text flag = {};

	add_word(set->diff, set->side, &flag, option);
	if (value) {
		text_add_char(&flag, ' ');
		add_word(set->diff, set->side, &flag, value);
	}
	dict_intern(set->flags, flag.items);
}

static struct error *read_flags(struct diff *diff, enum side side, const u32_vec *command_ids,
				struct dict *flags)
{
	vec_for_each(id, command_ids) {
		struct argv arguments = db_argv(diff->sides[side].db, *id);

		command_visit_flags(arguments.bytes, arguments.size, add_flag,
				    &(struct flag_set){ diff, side, flags });
	}
	return db_lookup_error(diff->sides[side].db);
}

uint64_t flags_hash_command(struct diff *diff, enum side side, uint32_t command_id)
{
	struct argv arguments = db_argv(diff->sides[side].db, command_id);

	return XXH3_64bits(arguments.bytes, arguments.size);
}

/* Those of `flags` that `others` lacks, or NULL. */
static const char *difference(struct diff *diff, const struct dict *flags,
			      const struct dict *others)
{
	AUTO_TEXT struct text list = {};

	vec_for_each(flag, &flags->entries)
		if (!dict_find_string(others, (*flag)->key))
			text_printf(&list, "%s%s", list.count ? " " : "", (*flag)->key);
	return dict_intern(&diff->strings, list.items);
}

struct error *flags_compare(struct diff *diff, const u32_vec *old_command_ids,
			    const u32_vec *new_command_ids, struct change *row)
{
	AUTO(dict_deinit) struct dict old = {}, new = {};

	TRY(read_flags(diff, OLD_SIDE, old_command_ids, &old));
	TRY(read_flags(diff, NEW_SIDE, new_command_ids, &new));
	if (old.entries.count && new.entries.count) { /* or else a command line was missed */
		row->flags_removed = difference(diff, &old, &new);
		row->flags_added = difference(diff, &new, &old);
	}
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
