/* The names of Perl's subs and files. */
#include <limits.h>
#include <xxhash.h>

#include "tracer/probe/perl/state.h"
#include "tracer/probe/script.h"

#define MAX_KEPT_NAMES 4096

/* Without threads, a statement points to a glob whose name is this and then the file's. */
#define FILE_GLOB_PREFIX "_<"

static uint64_t body_of(const struct perl *perl, uint64_t value)
{
	return memory_pointer(perl->memory, value + PERL_VALUE_BODY);
}

/* A key's length tells it from other bytes that a torn pointer may lead to. */
static const char *read_key(const struct perl *perl, uint64_t key, size_t limit, struct text *out)
{
	uint64_t length = memory_integer(perl->memory, key + perl->layout->key_length, 4);

	memory_string(perl->memory, key + perl->layout->key_text, limit, out);
	memory_require(perl->memory, length && out->count == length);
	return text_string(out);
}

/* The key of a package's name, or 0 if it has lost it. */
static uint64_t package_key(const struct perl *perl, uint64_t package)
{
	const struct perl_layout *at = perl->layout;
	struct memory *memory = perl->memory;
	uint64_t body = body_of(perl, package), extra = body + at->hash_extra;

	if (!at->hash_extra)
		extra = memory_pointer(memory, package + PERL_VALUE_ARRAY) +
			(memory_integer(memory, body + at->hash_last_bucket, 8) + 1) *
				sizeof(extra);

	uint64_t name = memory_pointer(memory, extra + at->extra_name);
	bool has_several = memory_integer(memory, extra + at->extra_name_count, 4);

	return has_several ? memory_pointer(memory, name) : name;
}

static char *qualified_name(const struct perl *perl, uint64_t package, uint64_t key)
{
	uint64_t prefix_key = package ? package_key(perl, package) : 0;
	AUTO_TEXT struct text prefix = {}, name = {};

	read_key(perl, key, MAX_SCRIPT_NAME_BYTES, &name);
	if (!prefix_key ||
	    !strcmp(read_key(perl, prefix_key, MAX_SCRIPT_NAME_BYTES, &prefix), "main"))
		return text_take(&name);
	return xasprintf("%s::%s", text_string(&prefix), text_string(&name));
}

/* Takes the name, and keeps it unless it is from a failed walk. */
static const char *keep(const struct perl *perl, struct map *names, uint64_t key, char *name)
{
	if (!perl->memory->failed)
		return map_at(names, key)->pointer = name;
	free(name);
	return NULL;
}

const char *perl_sub_name(struct perl *perl, uint64_t code_body)
{
	const struct perl_layout *at = perl->layout;
	struct memory *memory = perl->memory;
	struct {
		uint64_t key, package;
	} name = { memory_pointer(memory, code_body + at->code_glob),
		   memory_pointer(memory, code_body + at->code_package) };

	if (!(memory_integer(memory, code_body + at->code_flags, 4) & at->code_is_named)) {
		uint64_t glob = body_of(perl, name.key);

		name.key = memory_pointer(memory, glob + at->glob_name);
		name.package = memory_pointer(memory, glob + at->glob_package);
	}

	uint64_t hash = XXH3_64bits(&name, sizeof(name));

	if (memory->failed)
		return NULL;
	return map_get(&perl->sub_names, hash) ?:
						 keep(perl, &perl->sub_names, hash,
						      qualified_name(perl, name.package, name.key));
}

/* Code from the command line or from a string is in no file. */
static char *path_for(const struct perl *perl, const char *name)
{
	if (starts_with(name, "(eval "))
		return xstrdup("(eval)");
	if (!strcmp(name, "-e") || !strcmp(name, "-"))
		return xstrdup(name);
	return script_path(perl->process, name);
}

const char *perl_statement_file(struct perl *perl, uint64_t statement)
{
	struct memory *memory = perl->memory;
	uint64_t file = memory_pointer(memory, statement + perl->layout->statement_file);
	AUTO_TEXT struct text name = {};

	if (!perl->interpreter_variable)
		file = memory_pointer(memory, body_of(perl, file) + perl->layout->glob_name) +
		       perl->layout->key_text + strlen(FILE_GLOB_PREFIX);
	memory_string(memory, file, PATH_MAX, &name);
	if (!memory_require(memory, name.count))
		return NULL;

	uint64_t hash = XXH3_64bits(name.items, name.count);

	return map_get(&perl->paths, hash) ?:
		       keep(perl, &perl->paths, hash, path_for(perl, name.items));
}

static void free_names(struct map *names)
{
	map_for_each(slot, names)
		free(slot->value.pointer);
	map_deinit(names);
}

void perl_names_deinit(struct perl *perl)
{
	free_names(&perl->sub_names);
	free_names(&perl->paths);
	perl->main_file = NULL;
}

void perl_names_trim(struct perl *perl)
{
	if (perl->sub_names.count + perl->paths.count > MAX_KEPT_NAMES)
		perl_names_deinit(perl);
}
