/* Pairing the options of a command line with their values. */
#include "toolchain/flags.h"

#include "base/escape.h"
#include "base/path.h"
#include "toolchain/table.h"

/* The row whose options these are: that of the compiler, if a launcher comes first. */
static const struct tool *row_for_options(const char *argv_raw, size_t size)
{
	argv_for_each(argument, argv_raw, size) {
		const struct tool *tool = tool_find(argument);

		if (tool->output_options)
			return tool;
		if (tool->kind != TOOL_LAUNCHER)
			break;
	}
	return tool_find(C_DRIVER_NAME);
}

void command_visit_flags(const char *argv_raw, size_t size, flag_visitor *visit, void *context)
{
	const struct tool *tool = row_for_options(argv_raw, size);
	const char *option = NULL; /* one that waits for its value */
	bool skip = false;

	argv_for_each(argument, argv_raw, size) {
		if (argument == argv_raw)
			visit(context, path_base(argument), NULL);
		else if (option)
			visit(context, TAKE_PTR(option), argument);
		else if (TAKE(skip, false) || *argument != '-')
			continue;
		else if (words_include(tool->output_options, argument) ||
			 words_include(tool->side_output_options, argument))
			skip = true;
		else if (words_include(tool->valued, argument))
			option = argument;
		else
			visit(context, argument, NULL);
	}
	if (option)
		visit(context, option, NULL);
}
