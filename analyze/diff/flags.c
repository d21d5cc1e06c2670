/* Comparing command lines as sets of flags. Files are left out: steps are matched by those. */
#include "analyze/diff/flags.h"

#include <xxhash.h>

#include "analyze/graph/arguments.h"
#include "base/escape.h"
#include "toolchain/flags.h"
#include "toolchain/temporary.h"

struct flags_reader flags_reader_init(struct diff *diff)
{
	struct flags_reader reader = { diff };

	for_each_side(side)
		reader.queries[side] = arguments_query(diff->sides[side].scope->db);
	return reader;
}

void flags_reader_deinit(struct flags_reader *reader)
{
	for_each_side(side)
		query_deinit(&reader->queries[side]);
}

static void add_word(const struct flags_reader *reader, enum side side, struct text *flag,
		     const char *word)
{
	AUTO_TEXT struct text masked = {}, moved = {};

	temporary_mask(&masked, word);
	if (side == OLD_SIDE)
		moves_follow_argument(&reader->diff->moves, &moved, text_string(&masked));
	escape_shell_word(flag, text_string(side == OLD_SIDE ? &moved : &masked));
}

/* The flags of one side of a step. */
struct flag_set {
	const struct flags_reader *reader;
	enum side side;
	struct dict *flags;
};

static void add_flag(void *context, const char *option, const char *value)
{
	const struct flag_set *set = context;
	AUTO_TEXT struct text flag = {};

	add_word(set->reader, set->side, &flag, option);
	if (value) {
		text_add_char(&flag, ' ');
		add_word(set->reader, set->side, &flag, value);
	}
	dict_intern(set->flags, flag.items);
}

static struct error *read_flags(struct flags_reader *reader, enum side side,
				const u32_vec *command_ids, struct dict *flags)
{
	vec_for_each(id, command_ids) {
		struct arguments arguments = arguments_of(&reader->queries[side], *id);

		command_visit_flags(arguments.bytes, arguments.size, add_flag,
				    &(struct flag_set){ reader, side, flags });
	}
	return query_error(&reader->queries[side]);
}

uint64_t flags_hash_command(struct flags_reader *reader, enum side side, uint32_t command_id)
{
	struct arguments arguments = arguments_of(&reader->queries[side], command_id);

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

struct error *flags_compare(struct flags_reader *reader, const u32_vec *old_command_ids,
			    const u32_vec *new_command_ids, struct change *row)
{
	AUTO(dict_deinit) struct dict old = {}, new = {};

	TRY(read_flags(reader, OLD_SIDE, old_command_ids, &old));
	TRY(read_flags(reader, NEW_SIDE, new_command_ids, &new));
	if (old.entries.count && new.entries.count) { /* or else a command line was missed */
		row->flags_removed = difference(reader->diff, &old, &new);
		row->flags_added = difference(reader->diff, &new, &old);
	}
	return NULL;
}
