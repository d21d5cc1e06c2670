/* Telling a function's second name from another function that shares its code. */
#include "tracer/symbol/aliases.h"

#include "base/text.h"
#include "tracer/symbol/demangle.h"

#define MAX_SHOWN_NAMES 3
/* A linker may fold thousands of empty functions. Past this many, symbols count as distinct. */
#define MAX_COMPARED_NAMES 16

struct alias {
	const struct symbol *symbol;
	const char *name;
};

/* A library's internal name for a function has more leading underscores than its public one. */
static size_t count_underscores(const char *name)
{
	return starts_with(name, "_Z") || starts_with(name, "_R") ? 0 : strspn(name, "_");
}

/* Puts "malloc" before "__libc_malloc", and "free" before "cfree". */
static int compare_aliases(const void *first, const void *second)
{
	const struct alias *a = first, *b = second;
	const int orders[] = {
		COMPARE(b->symbol->sized, a->symbol->sized),
		COMPARE(count_underscores(a->name), count_underscores(b->name)),
		COMPARE(a->symbol->local, b->symbol->local),
		COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@")),
	};

	for (size_t i = 0; i < ARRAY_SIZE(orders); i++)
		if (orders[i])
			return orders[i];
	return strcmp(a->name, b->name);
}

static struct alias *sorted_aliases(const struct symtab *table, const struct symbol *first,
				    size_t count)
{
	struct alias *aliases = xcalloc(count, sizeof(*aliases));

	for (size_t i = 0; i < count; i++)
		aliases[i] = (struct alias){ &first[i], symtab_name(table, &first[i]) };
	qsort(aliases, count, sizeof(*aliases), compare_aliases);
	return aliases;
}

char *aliases_best_name(const struct symtab *table, const struct symbol *first)
{
	AUTO_FREE struct alias *aliases = sorted_aliases(table, first,
							 symtab_count_aliases(table, first));

	return demangle(aliases->name);
}

static bool is_usual_second_name(const char *name, const char *best)
{
	static const char *const suffixes[] = { "64", "_impl", "_" };

	return starts_with(name, best) &&
	       string_index(name + strlen(best), suffixes, ARRAY_SIZE(suffixes)) >= 0;
}

/* Folded functions have the same size. A name with a version is kept for older programs. */
static bool may_be_other_function(const struct alias *alias, const struct alias *best)
{
	return alias->symbol->sized && alias->symbol->size == best->symbol->size &&
	       count_underscores(alias->name) == count_underscores(best->name) &&
	       !strchr(alias->name, '@') && !is_usual_second_name(alias->name, best->name);
}

char *aliases_all_names(const struct symtab *table, const struct symbol *first)
{
	size_t count = symtab_count_aliases(table, first), uncompared = 0;

	if (count == 1)
		return demangle(symtab_name(table, first));

	AUTO_FREE struct alias *aliases = sorted_aliases(table, first, count);
	AUTO(string_vec_deinit) string_vec names = {};
	struct text all = {};

	for (size_t i = 0; i < count; i++) {
		if (i && !may_be_other_function(&aliases[i], aliases))
			continue;
		if (i >= MAX_COMPARED_NAMES) {
			uncompared++;
			continue;
		}

		/* The two symbols of a constructor, for one, demangle alike. */
		AUTO_FREE char *name = demangle(aliases[i].name);

		if (string_index(name, (const char *const *)names.items, names.count) < 0)
			vec_push(&names, TAKE_PTR(name));
	}

	size_t shown = MIN(names.count, MAX_SHOWN_NAMES);

	for (size_t i = 0; i < shown; i++)
		text_printf(&all, "%s%s", i ? " or " : "", names.items[i]);
	if (names.count + uncompared > shown)
		text_printf(&all, " or %zu more", names.count + uncompared - shown);
	return text_take(&all);
}
