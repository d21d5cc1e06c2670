/* Picking paths out of arguments, and out of the redirections in a recipe. */
#include "toolchain/mentions.h"

#include "base/escape.h"
#include "toolchain/table.h"

/* Programs of every kind, known or not, use these for their output. */
#define USUAL_OUTPUT_OPTIONS "-o --output --out --outfile"

/* The shell opens these itself, so they are in no command's arguments. */
static void visit_redirections(const char *script, mention_visitor *visit, void *context)
{
	for (const char *at = script; (at = strpbrk(at, "<>"));) {
		enum mention mention = *at == '>' ? MENTION_OUTPUT : MENTION_INPUT;

		at += strspn(at, "<>");
		at += strspn(at, " \t");

		const char *stops = *at == '"' ? "\"" : *at == '\'' ? "'" : " \t\n;&|()<>`";

		at += *at == '"' || *at == '\'';

		AUTO_FREE char *path = xmemdup(at, strcspn(at, stops));

		if (*path)
			visit(context, mention, path);
		at += strlen(path);
	}
}

static void visit_library(const char *name, mention_visitor *visit, void *context)
{
	AUTO_FREE char *archive = xasprintf("lib%s.a", name);
	AUTO_FREE char *shared = xasprintf("lib%s.so", name);

	visit(context, MENTION_LIBRARY, *name == ':' ? name + 1 : archive);
	if (*name != ':')
		visit(context, MENTION_LIBRARY, shared);
}

static void visit_argument(const char *argument, mention_visitor *visit, void *context)
{
	const char *equals = strchr(argument, '=');

	if (starts_with(argument, "--output="))
		visit(context, MENTION_OUTPUT, equals + 1);
	else if (equals)
		visit(context, MENTION_INPUT, equals + 1);
	else if (starts_with(argument, "-l"))
		visit_library(argument + 2, visit, context);
	else if (*argument != '-')
		visit(context, MENTION_INPUT, argument + (*argument == '@'));
}

void command_visit_mentions(const char *tool, const char *argv_raw, size_t size,
			    mention_visitor *visit, void *context)
{
	const struct tool *row = tool_find(tool);
	bool all = row->writes == WRITES_ALL_OPERANDS, last = row->writes == WRITES_LAST_OPERAND;
	bool shell = row->kind == TOOL_SHELL;
	const char *previous = NULL;

	argv_for_each(argument, argv_raw, size) {
		bool operand = previous && *argument != '-';
		bool final = argument + strlen(argument) + 1 >= argv_raw + size;

		if (shell && operand && *previous == '-' && ends_with(previous, "c"))
			visit_redirections(argument, visit, context);
		else
			visit_argument(argument, visit, context);
		if (operand &&
		    (all || (last && final) || words_include(USUAL_OUTPUT_OPTIONS, previous)))
			visit(context, MENTION_OUTPUT, argument);
		previous = argument;
	}
}
