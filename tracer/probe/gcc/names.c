/* Walking from a declaration through its scopes. Each is named once, and then known by its uid. */
#include "tracer/probe/gcc/names.h"

#include "tracer/probe/cxx_name.h"
#include "tracer/symbol/demangle.h"

#define MAX_SCOPE_DEPTH 32
#define MAX_IDENTIFIER_BYTES 1024
#define MAX_NAMES_KEPT 16384
#define MAX_NAME_BYTES_KEPT (4 << 20)

#define UNNAMED_TYPE "{unnamed}"

/* The high half of a key in `by_uid`. */
enum naming { FROM_SCOPES, FROM_SYMBOL };

static const struct gcc_name global_scope = { "", "" };

static uint64_t get(const struct gcc_names *names, uint64_t tree, struct field field)
{
	return memory_field(names->locations->memory, tree, field);
}

static void forget_names(struct gcc_names *names)
{
	map_for_each(slot, &names->by_uid)
		free(slot->value.pointer);
	map_deinit(&names->by_uid);
	dict_deinit(&names->strings);
}

void gcc_names_deinit(struct gcc_names *names)
{
	forget_names(names);
	map_deinit(&names->is_decl_by_code);
	vec_deinit(&names->scratch);
}

void gcc_names_trim(struct gcc_names *names)
{
	if (names->by_uid.count > MAX_NAMES_KEPT || names->strings.key_bytes > MAX_NAME_BYTES_KEPT)
		forget_names(names);
}

/* The codes of C++'s own trees depend on the languages in GCC's sources, so GCC is asked. */
static bool is_decl(struct gcc_names *names, uint64_t code)
{
	const struct gcc_layout *layout = names->locations->layout;
	struct memory *memory = names->locations->memory;
	const union map_value *known_answer = map_find(&names->is_decl_by_code, code);

	if (known_answer)
		return known_answer->number;

	uint64_t row = names->structures_variable + code * layout->structures_per_code;
	bool answer = memory_integer(memory, row + layout->decl_structure, 1) == 1;

	if (!memory->failed)
		map_at(&names->is_decl_by_code, code)->number = answer;
	return answer;
}

/* Empty for no identifier and for one that is too long. It lasts until the next call. */
static char *identifier_text(struct gcc_names *names, uint64_t identifier)
{
	const struct gcc_layout *layout = names->locations->layout;
	struct memory *memory = names->locations->memory;
	size_t length = identifier ? get(names, identifier, layout->identifier_length) : 0;

	if (length > MAX_IDENTIFIER_BYTES)
		length = 0;
	vec_resize(&names->scratch, length + 1);
	names->scratch.items[0] = '\0';
	if (length && memory_require(memory, get(names, identifier, layout->tree_code) ==
						     layout->identifier_code)) {
		memory_copy(memory, get(names, identifier, layout->identifier_text),
			    names->scratch.items, length + 1);
		if (!memory_require(memory, strnlen(names->scratch.items, length + 1) == length))
			names->scratch.items[0] = '\0';
	}
	return names->scratch.items;
}

static uint64_t key_of(const struct gcc_names *names, uint64_t decl, enum naming naming)
{
	return map_pair(naming, get(names, decl, names->locations->layout->decl_uid));
}

static const struct gcc_name *remember(struct gcc_names *names, uint64_t key, struct gcc_name name)
{
	if (names->locations->memory->failed)
		return NULL;

	union map_value *slot = map_at(&names->by_uid, key);

	if (!slot->pointer)
		slot->pointer = xmemdup(&name, sizeof(name));
	return slot->pointer;
}

static struct gcc_place place_of(struct gcc_names *names, uint64_t decl)
{
	return gcc_locate(names->locations,
			  get(names, decl, names->locations->layout->decl_location));
}

/* Appends the name that the author knows, in place of those that GCC makes up. */
static void add_own_name(struct text *out, const char *identifier, const struct gcc_name *scope)
{
	if (starts_with(identifier, "__ct_") || starts_with(identifier, "__ct "))
		text_add(out, scope->own);
	else if (starts_with(identifier, "__dt_") || starts_with(identifier, "__dt "))
		text_printf(out, "~%s", scope->own);
	else if (starts_with(identifier, "__conv_op "))
		text_add(out, "operator {conversion}");
	else if (!*identifier || strchr(".$", *identifier) || starts_with(identifier, "__lambda"))
		text_add(out, UNNAMED_TYPE);
	else /* A dot begins the suffix of a specialised copy, such as "parse.part.0". */
		text_append(out, identifier, strcspn(identifier, "."));
}

static struct gcc_name qualify(struct gcc_names *names, const struct gcc_name *scope,
			       const char *identifier)
{
	AUTO_TEXT struct text text = {};

	text_add(&text, scope->qualified);
	if (!strcmp(identifier, "operator()") && !strcmp(scope->own, UNNAMED_TYPE)) {
		text_truncate(&text, text.count - strlen(UNNAMED_TYPE));
		text_add(&text, LAMBDA_NAME);
	}
	if (text.count)
		text_add(&text, "::");

	size_t own_start = text.count;

	add_own_name(&text, identifier, scope);

	const char *qualified = dict_intern(&names->strings, text_string(&text));

	return (struct gcc_name){ qualified, qualified + own_start };
}

static struct gcc_name qualify_namespace(struct gcc_names *names, const struct gcc_name *scope,
					 const char *identifier)
{
	if (!strcmp(identifier, "::") || cxx_namespace_is_hidden(identifier, strlen(identifier)))
		return *scope;
	return qualify(names, scope, *identifier ? identifier : ANONYMOUS_NAMESPACE_NAME);
}

/* The declaration that names the tree, or 0. */
static uint64_t decl_of(struct gcc_names *names, uint64_t tree)
{
	const struct gcc_layout *layout = names->locations->layout;
	uint64_t code = get(names, tree, layout->tree_code);

	if (code == layout->list_code)
		tree = get(names, tree, layout->list_purpose);
	else if (code == layout->struct_code || code == layout->union_code ||
		 code == layout->enum_code)
		tree = get(names, tree, layout->type_name);
	return tree && is_decl(names, get(names, tree, layout->tree_code)) ? tree : 0;
}

static const struct gcc_name *name_tree(struct gcc_names *names, uint64_t tree, int depth)
{
	const struct gcc_layout *layout = names->locations->layout;
	uint64_t decl = decl_of(names, tree);

	if (!memory_require(names->locations->memory, depth < MAX_SCOPE_DEPTH) || !decl)
		return NULL;

	uint64_t code = get(names, decl, layout->tree_code), key = key_of(names, decl, FROM_SCOPES);
	const struct gcc_name *earlier = map_get(&names->by_uid, key);

	if (earlier)
		return earlier;
	if (code == layout->unit_code)
		return &global_scope;

	uint64_t context = get(names, decl, layout->decl_context);
	const struct gcc_name *scope = context ? name_tree(names, context, depth + 1) : NULL;
	const char *identifier = identifier_text(names, get(names, decl, layout->decl_name));

	if (code == layout->namespace_code)
		return remember(names, key,
				qualify_namespace(names, scope ?: &global_scope, identifier));

	struct gcc_name name = qualify(names, scope ?: &global_scope, identifier);

	name.place = place_of(names, decl);
	return remember(names, key, name);
}

const struct gcc_name *gcc_name_tree(struct gcc_names *names, uint64_t tree)
{
	const struct gcc_name *name = name_tree(names, tree, 0);

	return name && *name->qualified && !names->locations->memory->failed ? name : NULL;
}

/* Leaves `qualified` NULL unless the identifier is a mangled name that can be read whole. */
static struct gcc_name demangle_identifier(struct gcc_names *names, uint64_t identifier)
{
	char *symbol = identifier_text(names, identifier);
	AUTO_TEXT struct text plain = {};
	struct gcc_name name = {};

	if (!starts_with(symbol, "_Z"))
		return name;
	symbol[strcspn(symbol, ".")] = '\0';

	AUTO_FREE char *demangled = demangle(symbol);

	name.is_instance = cxx_plain_name(&plain, demangled);
	if (strcmp(demangled, symbol) && !ends_with(demangled, "..."))
		name.own = name.qualified = dict_intern(&names->strings, text_string(&plain));
	return name;
}

const struct gcc_name *gcc_name_compiled(struct gcc_names *names, uint64_t function)
{
	const struct gcc_layout *layout = names->locations->layout;
	uint64_t key = key_of(names, function, FROM_SYMBOL);
	const struct gcc_name *earlier = map_get(&names->by_uid, key);

	if (!memory_require(names->locations->memory,
			    get(names, function, layout->tree_code) == layout->function_code))
		return NULL;
	if (earlier)
		return earlier;

	uint64_t symbol = get(names, function, layout->decl_assembler_name);
	struct gcc_name name = demangle_identifier(names, symbol);

	if (!name.qualified) {
		const struct gcc_name *from_scopes = gcc_name_tree(names, function);

		if (!from_scopes || !symbol)
			return from_scopes; /* it may yet be given a symbol */
		name.own = from_scopes->own;
		name.qualified = names->scopes_are_dropped ? name.own : from_scopes->qualified;
		name.is_instance |= get(names, symbol, layout->identifier_length) >
				    MAX_IDENTIFIER_BYTES;
	}
	name.place = place_of(names, function);
	return remember(names, key, name);
}

bool gcc_tree_is_int(struct gcc_names *names, uint64_t type)
{
	const struct gcc_layout *layout = names->locations->layout;
	uint64_t decl = get(names, type, layout->type_name);

	return get(names, type, layout->tree_code) == layout->integer_code &&
	       get(names, decl, layout->tree_code) == layout->type_decl_code &&
	       is_decl(names, layout->type_decl_code) &&
	       !strcmp(identifier_text(names, get(names, decl, layout->decl_name)), "int");
}
