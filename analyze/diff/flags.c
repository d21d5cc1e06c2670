/* Comparing command lines as sets of flags. Files are left out: steps are matched by those. */
#include "analyze/diff/flags.h"

#include <xxhash.h>

#include "base/escape.h"
#include "base/path.h"
#include "toolchain/temporary.h"

/* Options whose value is the next argument. */
static const char *const valued[] = {
	"-A",	       "-C",	     "-D",	     "-I",
	"-L",	       "-U",	     "-W",	     "-Z",
	"-l",	       "-m",	     "-x",	     "-z",
	"-Xassembler", "-Xclang",    "-Xlinker",     "-Xpreprocessor",
	"-arch",       "-idirafter", "-imacros",     "-include",
	"-iquote",     "-isysroot",  "-isystem",     "-mllvm",
	"-target",     "--cfg",	     "--crate-type", "--edition",
	"--emit",      "--param",    "--sysroot",    "--target",
};

/* Options that only name an output, or a file beside it. */
static const char *const ignored[] = { "-o", "-MF", "-MQ", "-MT", "--out-dir" };

struct flags_reader flags_reader_init(struct diff *diff)
{
	struct flags_reader reader = { diff };

	for_each_side(side)
		reader.queries[side] = db_query(diff->sides[side].scope->db,
						"SELECT argv_raw FROM command WHERE id = ?");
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

/* The program's own name counts as a flag, so that a change of compiler shows. */
static void add_flags(const struct flags_reader *reader, enum side side, const char *argv_raw,
		      size_t size, struct dict *flags)
{
	AUTO_TEXT struct text flag = {};
	bool skip = false;

	argv_for_each(argument, argv_raw, size) {
		bool is_value = flag.count;

		if (TAKE(skip, false) || (!is_value && argument != argv_raw && *argument != '-'))
			continue;
		skip = !is_value && string_index(argument, ignored, ARRAY_SIZE(ignored)) >= 0;
		if (skip)
			continue;
		text_add(&flag, is_value ? " " : "");
		add_word(reader, side, &flag,
			 argument == argv_raw ? path_base(argument) : argument);
		if (is_value || string_index(argument, valued, ARRAY_SIZE(valued)) < 0) {
			dict_intern(flags, flag.items);
			text_truncate(&flag, 0);
		}
	}
	if (flag.count)
		dict_intern(flags, flag.items);
}

/* An argv_raw, which lasts until the side's next one is read. */
struct arguments {
	const char *bytes;
	size_t size;
};

static struct arguments read_arguments(struct flags_reader *reader, enum side side,
				       uint32_t command_id)
{
	struct query *query = &reader->queries[side];

	query_bind_int(query, 1, command_id);

	const char *bytes = query_next(query) ? query_text(query, 0) : NULL;

	return (struct arguments){ bytes ?: "",
				   bytes ? sqlite3_column_bytes(query->statement, 0) : 0 };
}

static struct error *read_flags(struct flags_reader *reader, enum side side,
				const u32_vec *command_ids, struct dict *flags)
{
	vec_for_each(id, command_ids) {
		struct arguments arguments = read_arguments(reader, side, *id);

		add_flags(reader, side, arguments.bytes, arguments.size, flags);
	}
	return query_error(&reader->queries[side]);
}

uint64_t flags_hash_command(struct flags_reader *reader, enum side side, uint32_t command_id)
{
	struct arguments arguments = read_arguments(reader, side, command_id);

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
