/* Writing each flag so that it compares equal across directories and temporary files. */
#include "analyze/diff/flag_set.h"

#include "base/escape.h"
#include "toolchain/flags.h"
#include "toolchain/records/builds.h"
#include "toolchain/temporary.h"

void flag_set_deinit(struct flag_set *set)
{
	dict_deinit(&set->flags);
}

static void add_word(const struct flag_set *set, struct text *flag, const char *word)
{
	AUTO_TEXT struct text masked = {}, moved = {};

	temporary_mask(&masked, word);
	if (set->moves)
		moves_follow_argument(set->moves, &moved, text_string(&masked));
	escape_shell_word(flag, text_string(set->moves ? &moved : &masked));
}

static void add_flag(void *context, const char *option, const char *value)
{
	struct flag_set *set = context;
	AUTO_TEXT struct text flag = {};

	if (flag_is_cargos_own(option, value))
		return;
	add_word(set, &flag, option);
	if (value) {
		text_add_char(&flag, ' ');
		add_word(set, &flag, value);
	}
	dict_intern(&set->flags, flag.items);
}

void flag_set_add_command(struct flag_set *set, struct argv arguments)
{
	command_visit_flags(arguments.bytes, arguments.size, add_flag, set);
}

char *flag_set_minus(const struct flag_set *set, const struct flag_set *others)
{
	struct text list = {};

	if (!others->flags.entries.count)
		return NULL;
	vec_for_each(flag, &set->flags.entries)
		if (!dict_find_string(&others->flags, (*flag)->key))
			text_printf(&list, "%s%s", list.count ? " " : "", (*flag)->key);
	return list.items;
}
