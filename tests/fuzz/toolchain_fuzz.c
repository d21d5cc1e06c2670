/*
 * Any bytes as a command line, for every reader in toolchain/. What follows a 0xff byte is each
 * response file, and the environment.
 */
#include "toolchain/compilation.h"
#include "toolchain/flags.h"
#include "toolchain/mentions.h"
#include "toolchain/resolve.h"
#include "toolchain/temporary.h"
#include "toolchain/toolchain.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
	if (!condition)
		abort();
}

static bool read_response(void *context, const char *path, size_t limit, struct text *out)
{
	const struct text *response = context;

	require(*path == '/');
	text_truncate(out, 0);
	text_append(out, text_string(response), MIN(response->count, limit));
	return true;
}

static char *real_directory(__attribute__((unused)) void *context, const char *path)
{
	require(ends_with(path, "/.."));
	return xstrdup("/real");
}

static void check_mention(__attribute__((unused)) void *context, enum mention mention,
			  const char *path)
{
	require(mention <= MENTION_LIBRARY && path);
}

static void check_flag(__attribute__((unused)) void *context, const char *option, const char *value)
{
	require(!value || *option == '-');
}

static void check_invocation(const struct invocation *invocation, bool driven)
{
	const struct step_paths parent = { "/in.c", "/out", .drives = driven };
	AUTO(step_paths_deinit) struct step_paths paths = toolchain_paths(invocation, &parent);
	AUTO(compilation_deinit) struct compilation compilation = compilation_parse(invocation);

	require((!paths.source || *paths.source == '/') && (!paths.output || *paths.output == '/'));
	if (compilation.files.count) {
		AUTO(string_vec_deinit) string_vec command = {};

		compilation_command(&compilation, &vec_last(&compilation.files), &command);
		require(command.count >= 2);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *mark = memchr(data, 0xff, size);
	size_t argv_size = mark ? (size_t)(mark - data) : size;
	AUTO_FREE char *argv = xmemdup(data, argv_size);
	AUTO_FREE char *tool = tool_name(argv, argv_size, size & 2 ? argv : NULL, argv);
	AUTO_TEXT struct text rest = {}, resolved = {}, variables = {}, masked = {};
	struct invocation invocation = { tool, argv, "/work", argv, argv_size };

	if (mark)
		text_append(&rest, mark + 1, size - argv_size - 1);
	invocation_pick_variables(&invocation, text_string(&rest), rest.count, &variables);
	invocation.variables_raw = variables.items;
	invocation.variables_size = variables.count;
	if (invocation_resolve(&invocation,
			       &(struct tool_files){ read_response, real_directory, &rest },
			       &resolved)) {
		invocation.argv_raw = resolved.items;
		invocation.argv_size = resolved.count;
	}
	check_invocation(&invocation, size & 1);
	command_visit_mentions(tool, argv, argv_size, check_mention, NULL);
	command_visit_flags(argv, argv_size, check_flag, NULL);
	temporary_mask_loosely(&masked, argv);
	require(scheduler_jobs_asked(tool_scheduler("make"), argv, argv_size) >= 0);
	scheduler_keeps_going(tool_scheduler(size & 1 ? "make" : "ninja"), argv, argv_size);
	return 0;
}
