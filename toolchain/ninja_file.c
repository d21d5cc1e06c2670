/* The statements and scopes of a ninja manifest. As in ninja, commands are expanded last. */
#include "toolchain/ninja_file.h"

#include "base/dict.h"
#include "base/path.h"
#include "toolchain/ninja_text.h"

#define MAX_NESTING 32 /* of included files, and of a rule's variables */
#define MAX_VALUE_BYTES (64 * MIB)

/*
 * A few lines can expand to gigabytes, so all work is paid for out of an allowance that grows with
 * the input. The unit is one byte of a command.
 */
#define FIRST_ALLOWANCE (256 * MIB)
#define ALLOWANCE_PER_BYTE 256
#define STORED_BYTE_COST 32
#define LOOKUP_COST 32

/* Both lead to places in `parser.strings`: a variable's value, or a rule's first binding. */
struct scope {
	const struct scope *parent;
	struct dict variables, rules;
};

/*
 * Each size_t is a place in `parser.strings`. A list there is strings that end with an empty one.
 * A list of bindings has a name and then a value for each, and the value alone may be empty.
 */
struct edge {
	const struct scope *scope;
	const struct dict_entry *rule; /* NULL for `phony` */
	size_t bindings, outputs, implicit_outputs, inputs, implicit_inputs; /* lists */
	size_t file;
	uint32_t line;
};

struct parser {
	const struct ninja_reader *reader;
	const char *directory;
	struct text strings;
	VEC(struct scope *) scopes;
	VEC(struct edge) edges;
	size_t bytes, files;
	int64_t allowance;
};

/* One file, while it is read. */
struct source {
	struct scope *scope;
	size_t name;
	int nesting;
	const char *cursor;
	const char *counted; /* where `line` was last brought up to date */
	uint32_t line;
};

/* Where variables are looked up. */
struct environment {
	struct parser *parser;
	const struct scope *scope;
	size_t bindings; /* of an edge */
	const struct edge *edge; /* only while its command is expanded */
	int nesting;
};

static bool pay(struct parser *parser, size_t cost)
{
	parser->allowance -= (int64_t)cost;
	return parser->allowance > 0;
}

static const char *string_at(const struct parser *parser, size_t place)
{
	return parser->strings.items + place;
}

static const char *next_string(const char *string)
{
	return string + strlen(string) + 1;
}

static size_t store(struct parser *parser, const char *bytes, size_t size)
{
	size_t place = parser->strings.count;

	pay(parser, size * STORED_BYTE_COST);
	text_append(&parser->strings, bytes, size);
	text_add_char(&parser->strings, '\0');
	return place;
}

static const char *find_binding(struct parser *parser, size_t bindings, struct ninja_name name)
{
	const char *start = string_at(parser, bindings), *at = start, *found = NULL;

	for (; *at; at = next_string(next_string(at)))
		if (ninja_name_is(name, at))
			found = next_string(at);
	pay(parser, (at - start) / 8);
	return found;
}

static const char *find_variable(const struct parser *parser, const struct scope *scope,
				 struct ninja_name name)
{
	const struct dict_entry *entry = dict_find(&scope->variables, name.start, name.length);

	return entry ? string_at(parser, entry->value.number) : NULL;
}

static void add_paths(const char *list, char separator, struct text *out)
{
	ninja_for_each_path(path, list)
	{
		if (path != list)
			text_add_char(out, separator);
		ninja_add_quoted(out, path);
	}
}

static void append_variable(void *context, struct ninja_name name, struct text *out);

static void expand(struct environment *environment, const char **cursor, enum ninja_text kind,
		   struct text *out)
{
	ninja_expand(cursor, kind, &(struct ninja_variables){ append_variable, environment }, out);
}

/* Returns false if the name is not $in or $out, and the edge's rule does not decide its value. */
static bool append_from_rule(struct environment *environment, struct ninja_name name,
			     struct text *out)
{
	struct parser *parser = environment->parser;
	const struct edge *edge = environment->edge;

	if (ninja_name_is(name, "in") || ninja_name_is(name, "in_newline")) {
		add_paths(string_at(parser, edge->inputs), ninja_name_is(name, "in") ? ' ' : '\n',
			  out);
		return true;
	}
	if (ninja_name_is(name, "out")) {
		add_paths(string_at(parser, edge->outputs), ' ', out);
		return true;
	}

	const char *text = find_binding(parser, edge->rule->value.number, name);
	/* To ninja, the variables of the file are those of an edge that has none of its own. */
	bool overridden = text && (*string_at(parser, edge->bindings) ?
					   find_binding(parser, edge->bindings, name) :
					   find_variable(parser, edge->scope, name));

	if (!text || overridden)
		return false;
	if (++environment->nesting < MAX_NESTING)
		expand(environment, &text, NINJA_VALUE, out);
	environment->nesting--;
	return true;
}

static void append_variable(void *context, struct ninja_name name, struct text *out)
{
	struct environment *environment = context;
	struct parser *parser = environment->parser;
	size_t before = out->count;

	if (out->count > MAX_VALUE_BYTES)
		parser->allowance = 0;
	if (!pay(parser, LOOKUP_COST))
		return;
	if (!environment->edge || !append_from_rule(environment, name, out)) {
		const char *value = find_binding(parser, environment->bindings, name);

		for (const struct scope *scope = environment->scope; scope && !value;
		     scope = scope->parent)
			value = find_variable(parser, scope, name);
		text_add(out, value ?: "");
	}
	pay(parser, out->count - before);
}

/* Reads "= value" and the line's end, and stores the value: expanded, or as it is written. */
static size_t store_value(struct parser *parser, struct source *source, bool expanded)
{
	AUTO_TEXT struct text value = {};

	source->cursor += *source->cursor == '=';
	ninja_skip_spaces(&source->cursor);

	const char *start = source->cursor;

	if (expanded)
		expand(&(struct environment){ parser, source->scope }, &source->cursor, NINJA_VALUE,
		       &value);
	ninja_skip_line(&source->cursor);
	return expanded ? store(parser, text_string(&value), value.count) :
			  store(parser, start, source->cursor - start);
}

static void skip_comments(const char **cursor)
{
	while ((*cursor)[strspn(*cursor, " ")] == '#') {
		*cursor += strcspn(*cursor, "\n");
		*cursor += !!**cursor;
	}
}

/* Reads the indented lines after a statement into a list. */
static size_t store_bindings(struct parser *parser, struct source *source, bool expanded)
{
	size_t list = parser->strings.count;

	for (skip_comments(&source->cursor); *source->cursor == ' ';
	     skip_comments(&source->cursor)) {
		ninja_skip_spaces(&source->cursor);

		struct ninja_name name = ninja_read_name(&source->cursor);

		if (!name.length)
			break;
		store(parser, name.start, name.length);
		store_value(parser, source, expanded);
	}
	store(parser, "", 0);
	return list;
}

/* Reads paths up to the next colon, bar or line end into a list. */
static size_t store_paths(struct environment *environment, const char **cursor)
{
	AUTO_TEXT struct text path = {}, list = {};

	for (ninja_skip_spaces(cursor); !strchr(":|\r\n", **cursor); ninja_skip_spaces(cursor)) {
		text_truncate(&path, 0);
		expand(environment, cursor, NINJA_PATH, &path);
		ninja_add_canonical(&list, text_string(&path));
		text_add_char(&list, '\0');
		if (list.count > MAX_VALUE_BYTES)
			environment->parser->allowance = 0;
	}
	return store(environment->parser, text_string(&list), list.count);
}

/* They follow a single bar. */
static size_t store_implicit_paths(struct environment *environment, const char **cursor)
{
	if (**cursor != '|' || (*cursor)[1] == '|' || (*cursor)[1] == '@')
		return 0;
	++*cursor;
	return store_paths(environment, cursor);
}

static const struct dict_entry *find_rule(const struct scope *scope, struct ninja_name name)
{
	const struct dict_entry *rule = NULL;

	for (; scope && !rule; scope = scope->parent)
		rule = dict_find(&scope->rules, name.start, name.length);
	return rule;
}

static uint32_t count_lines(struct source *source, const char *up_to)
{
	for (const char *at = source->counted; (at = memchr(at, '\n', up_to - at)); at++)
		source->line++;
	source->counted = up_to;
	return source->line;
}

/* The paths may use the statement's own variables, which come after them. */
static void read_build(struct parser *parser, struct source *source)
{
	const char *paths = source->cursor;
	struct edge edge = { source->scope, .file = source->name,
			     .line = count_lines(source, paths) };

	ninja_skip_line(&source->cursor);
	edge.bindings = store_bindings(parser, source, true);

	struct environment environment = { parser, source->scope, edge.bindings };

	edge.outputs = store_paths(&environment, &paths);
	edge.implicit_outputs = store_implicit_paths(&environment, &paths);
	if (*paths++ != ':')
		return;
	ninja_skip_spaces(&paths);
	edge.rule = find_rule(source->scope, ninja_read_name(&paths));
	if (!edge.rule && !parser->reader->whole_graph) {
		text_truncate(&parser->strings, edge.bindings);
		return;
	}
	edge.inputs = store_paths(&environment, &paths);
	if (parser->reader->whole_graph)
		edge.implicit_inputs = store_implicit_paths(&environment, &paths);
	vec_push(&parser->edges, edge);
}

static struct scope *add_scope(struct parser *parser, const struct scope *parent)
{
	struct scope *scope = NEW(struct scope);

	scope->parent = parent;
	vec_push(&parser->scopes, scope);
	return scope;
}

static bool read_file(struct parser *parser, const char *path, struct scope *scope, int nesting);

static void read_included(struct parser *parser, struct source *source, struct scope *scope)
{
	AUTO_TEXT struct text path = {};

	expand(&(struct environment){ parser, source->scope }, &source->cursor, NINJA_PATH, &path);
	ninja_skip_line(&source->cursor);
	read_file(parser, text_string(&path), scope, source->nesting + 1);
}

static void read_statement(struct parser *parser, struct source *source)
{
	struct scope *scope = source->scope;
	struct ninja_name word = ninja_read_name(&source->cursor);

	if (word.length && *source->cursor == '=') {
		size_t value = store_value(parser, source, true);

		dict_at(&scope->variables, word.start, word.length)->value.number = (int64_t)value;
	} else if (ninja_name_is(word, "build")) {
		read_build(parser, source);
	} else if (ninja_name_is(word, "rule")) {
		struct ninja_name name = ninja_read_name(&source->cursor);

		ninja_skip_line(&source->cursor);
		dict_at(&scope->rules, name.start, name.length)->value.number =
			(int64_t)store_bindings(parser, source, false);
	} else if (ninja_name_is(word, "include")) {
		read_included(parser, source, scope);
	} else if (ninja_name_is(word, "subninja")) {
		read_included(parser, source, add_scope(parser, scope));
	} else {
		ninja_skip_line(&source->cursor);
	}
}

static bool read_file(struct parser *parser, const char *path, struct scope *scope, int nesting)
{
	const struct tool_files *files = parser->reader->files;
	AUTO_FREE char *joined = *path == '/' ? xstrdup(path) :
						xasprintf("%s/%s", parser->directory, path);
	AUTO_FREE char *name = path_absolute(NULL, joined);
	AUTO_TEXT struct text contents = {};

	if (nesting > MAX_NESTING || ++parser->files > NINJA_MAX_FILES)
		parser->allowance = 0;
	if (parser->allowance <= 0 ||
	    !files->read(files->context, joined, NINJA_MAX_BYTES - parser->bytes + 1, &contents))
		return false;
	parser->bytes += contents.count;
	parser->allowance += (int64_t)contents.count * ALLOWANCE_PER_BYTE;
	if (parser->bytes > NINJA_MAX_BYTES)
		parser->allowance = 0;

	const char *start = text_string(&contents);
	struct source source = {
		scope, store(parser, name, strlen(name)), nesting, start, start, 1
	};

	for (skip_comments(&source.cursor); *source.cursor && parser->allowance > 0;
	     skip_comments(&source.cursor))
		read_statement(parser, &source);
	return true;
}

static struct ninja_name name_of(const char *word)
{
	return (struct ninja_name){ word, strlen(word) };
}

static void report_edges(struct parser *parser)
{
	AUTO_TEXT struct text command = {};

	vec_for_each(edge, &parser->edges) {
		text_truncate(&command, 0);
		if (edge->rule)
			append_variable(&(struct environment){ parser, edge->scope, edge->bindings,
							       edge },
					name_of("command"), &command);
		if (parser->allowance <= 0)
			return;

		const struct ninja_edge found = {
			.command = text_string(&command),
			.rule = edge->rule ? edge->rule->key : "phony",
			.output = string_at(parser, *string_at(parser, edge->outputs) ?
							    edge->outputs :
							    edge->implicit_outputs),
			.outputs = string_at(parser, edge->outputs),
			.implicit_outputs = string_at(parser, edge->implicit_outputs),
			.inputs = string_at(parser, edge->inputs),
			.implicit_inputs = string_at(parser, edge->implicit_inputs),
			.object_directory =
				find_binding(parser, edge->bindings, name_of("OBJECT_DIR")) ?: "",
			.file = string_at(parser, edge->file),
			.line = edge->line,
		};

		if (*found.output)
			parser->reader->found(parser->reader->context, &found);
	}
}

static void parser_deinit(struct parser *parser)
{
	vec_for_each(scope, &parser->scopes) {
		dict_deinit(&(*scope)->variables);
		dict_deinit(&(*scope)->rules);
		free(*scope);
	}
	vec_deinit(&parser->scopes);
	vec_deinit(&parser->edges);
	vec_deinit(&parser->strings);
}

enum ninja_result ninja_file_read(const struct ninja_reader *reader, const char *directory,
				  const char *path)
{
	AUTO(parser_deinit)
	struct parser parser = { reader, directory, .allowance = FIRST_ALLOWANCE };

	store(&parser, "", 0); /* place 0 is an empty list */
	if (!read_file(&parser, path, add_scope(&parser, NULL), 0))
		return NINJA_UNREADABLE;
	report_edges(&parser);
	return parser.allowance > 0 ? NINJA_READ : NINJA_TOO_LARGE;
}
