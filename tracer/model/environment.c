/* Comparing environments. */
#include "tracer/model/environment.h"

#include "base/dict.h"
#include "base/escape.h"
#include "toolchain/environment.h"

void environment_deinit(struct environment *environment)
{
	vec_deinit(&environment->variables);
	vec_deinit(&environment->changes);
}

/* From names to whole entries. Of two with one name, the first counts, as it does for getenv. */
static void index_variables(const struct text *variables, struct dict *by_name)
{
	argv_for_each(entry, text_string(variables), variables->count) {
		const char *sign = strchr(entry, '=');

		if (sign && sign > entry) {
			union map_value *slot = &dict_at(by_name, entry, sign - entry)->value;

			slot->pointer = slot->pointer ?: (void *)entry;
		}
	}
}

static void list_changes(const struct dict *before, const struct text *variables, struct text *out)
{
	AUTO(dict_deinit) struct dict now = {};

	index_variables(variables, &now);
	vec_for_each(name, &now.entries) {
		const struct dict_entry *old = dict_find_string(before, (*name)->key);
		const char *entry = (*name)->value.pointer;

		if (!old || !string_equal(old->value.pointer, entry))
			text_append(out, entry, strlen(entry) + 1);
	}
	vec_for_each(name, &before->entries)
		if (!dict_find_string(&now, (*name)->key))
			text_append(out, (*name)->key, (*name)->size + 1);
}

/*
 * With nothing to compare with, the recorder's environment stands in. It holds the job's secrets,
 * so of what the two share only the variables that steer tools are stored.
 */
static void list_first_changes(struct environment *environment)
{
	const struct text *variables = &environment->variables;
	AUTO(dict_deinit) struct dict stored_or_shared = {};

	environment_pick_steering(text_string(variables), variables->count, &environment->changes);
	argv_for_each(entry, text_string(&environment->changes), environment->changes.count)
		dict_intern(&stored_or_shared, entry);
	for (char **entry = environ; *entry; entry++)
		dict_intern(&stored_or_shared, *entry);
	argv_for_each(entry, text_string(variables), variables->count)
		if (strchr(entry, '=') && !dict_find_string(&stored_or_shared, entry))
			text_append(&environment->changes, entry, strlen(entry) + 1);
}

static bool texts_equal(const struct text *a, const struct text *b)
{
	return a->count == b->count && !memcmp(text_string(a), text_string(b), a->count);
}

void environment_describe(struct environment *environment, const struct event_exec *told,
			  const struct environment *previous)
{
	struct text *variables = &environment->variables;

	previous = previous && previous->known ? previous : NULL;
	environment->known = told->environment_raw || previous;
	if (told->environment_raw)
		text_append(variables, told->environment_raw, told->environment_size);
	else if (previous)
		text_append(variables, text_string(&previous->variables),
			    previous->variables.count);

	if (!previous) {
		list_first_changes(environment);
	} else if (!texts_equal(variables, &previous->variables)) {
		AUTO(dict_deinit) struct dict before = {};

		index_variables(&previous->variables, &before);
		list_changes(&before, variables, &environment->changes);
	}
}
