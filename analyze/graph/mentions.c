/* Picking paths out of arguments, and out of the redirections in a recipe. */
#include "analyze/graph/mentions.h"

#include "analyze/graph/drivers.h"
#include "base/escape.h"

/* Programs that write the files among their operands: all of them, or only the last. */
static const char *const writes_all[] = { "touch", "tee", "ranlib", "strip", "truncate" };
static const char *const writes_last[] = { "cp", "mv", "ln", "install", "objcopy" };

static const char *const output_options[] = { "-o", "--output", "--out", "--outfile" };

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

static void visit_argument(const char *argument, mention_visitor *visit, void *context)
{
	const char *equals = strchr(argument, '=');

	if (starts_with(argument, "--output="))
		visit(context, MENTION_OUTPUT, equals + 1);
	else if (equals)
		visit(context, MENTION_INPUT, equals + 1);
	else if (starts_with(argument, "-l"))
		visit(context, MENTION_LIBRARY, argument + 2);
	else if (*argument != '-')
		visit(context, MENTION_INPUT, argument + (*argument == '@'));
}

void mentions_visit(const char *tool, struct arguments arguments, mention_visitor *visit,
		    void *context)
{
	bool all = string_index(tool, writes_all, ARRAY_SIZE(writes_all)) >= 0;
	bool last = string_index(tool, writes_last, ARRAY_SIZE(writes_last)) >= 0;
	bool shell = is_shell(tool);
	const char *previous = NULL;

	argv_for_each(argument, arguments.bytes, arguments.size) {
		bool operand = previous && *argument != '-';
		bool final = argument + strlen(argument) + 1 >= arguments.bytes + arguments.size;

		if (shell && operand && *previous == '-' && ends_with(previous, "c"))
			visit_redirections(argument, visit, context);
		else
			visit_argument(argument, visit, context);
		if (operand &&
		    (all || (last && final) ||
		     string_index(previous, output_options, ARRAY_SIZE(output_options)) >= 0))
			visit(context, MENTION_OUTPUT, argument);
		previous = argument;
	}
}
