/* The options of make, ninja and Cargo, and the habits of the recipes that they run. */
#include "toolchain/records/builds.h"

#include "base/escape.h"
#include "base/path.h"
#include "toolchain/command_line.h"
#include "toolchain/files.h"

#define CARGO_HASH_DIGITS 16
#define CARGO_DEPS "deps/"
#define IDLE_TOOLS "echo printf true : test [ mkdir"

static const char *const cmake_housekeeping[] = {
	" -E cmake_echo_color ",  " -E cmake_progress_", " -E cmake_depends ",
	" --check-build-system ", "/VerifyGlobs.cmake",
};

static const char *const comparisons[] = { "cmp ", "diff ", "_if_different ", " != " };

static const struct system {
	const char *tool;
	const char *idle_words; /* with any of these it builds nothing */
	const char *manifest_options, *manifest;
} systems[] = {
	[BUILD_BY_MAKE] = { "make", "-n --version", "-f --file", "Makefile" },
	[BUILD_BY_NINJA] = { "ninja", "-t -n --version", "-f", "build.ninja" },
	[BUILD_BY_CARGO] = { "cargo", "metadata locate-project --version", "--manifest-path",
			     "Cargo.toml" },
};

enum build_system invocation_build_system(const struct invocation *invocation)
{
	const struct tool *tool = invocation_tool(invocation);
	enum build_system system = ARRAY_SIZE(systems) - 1;

	if (tool->kind != TOOL_SCHEDULER || !invocation->argv_raw || !invocation->cwd ||
	    file_is_configure_check(invocation->cwd))
		return BUILD_BY_NOBODY;
	while (system && tool != tool_find(systems[system].tool))
		system--;
	argv_for_each(argument, invocation->argv_raw, invocation->argv_size)
		if (words_include(systems[system].idle_words, argument))
			return BUILD_BY_NOBODY;
	return system;
}

/* Unlike command_line_value, this needs no list of the tool's other options. */
static const char *last_value(const struct command_line *line, const char *options,
			      const char *fallback)
{
	for (const char **arg = command_line_arguments(line); *arg; arg++)
		fallback = option_value(options, arg) ?: fallback;
	return fallback;
}

struct build_place build_place_find(const struct invocation *invocation)
{
	struct build_place place = { invocation_build_system(invocation) };

	if (!place.system)
		return place;

	AUTO(command_line_deinit) struct command_line line = command_line_parse(invocation);
	const struct system *system = &systems[place.system];

	place.directory = path_absolute(invocation->cwd, last_value(&line, "-C --directory", "."));
	place.manifest = path_absolute(place.directory, last_value(&line, system->manifest_options,
								   system->manifest));
	return place;
}

void build_place_deinit(struct build_place *place)
{
	free(place->directory);
	free(place->manifest);
}

bool command_compares_contents(const char *cmdline)
{
	for (size_t i = 0; i < ARRAY_SIZE(comparisons); i++)
		if (strstr(cmdline, comparisons[i]))
			return true;
	return false;
}

bool command_is_housekeeping(const char *cmdline)
{
	for (size_t i = 0; i < ARRAY_SIZE(cmake_housekeeping); i++)
		if (strstr(cmdline, cmake_housekeeping[i]))
			return true;
	return false;
}

bool command_only_prints(const char *tool, const char *cmdline, bool idle)
{
	if (idle && tool_is_shell(tool) && strstr(cmdline, " -c ") && !strchr(cmdline, '>'))
		return true;
	return words_include(IDLE_TOOLS, tool);
}

bool command_checks_own_flags(const char *cmdline)
{
	return strstr(cmdline, ".cmd") && (strstr(cmdline, "/fixdep ") || strstr(cmdline, "cmd_"));
}

bool command_remakes_everything(const char *tool, const char *argv_raw, size_t size)
{
	const struct tool *make = tool_find("make");

	if (tool_find(tool) == make)
		argv_for_each(argument, argv_raw, size)
			if (!strcmp(argument, "--always-make") ||
			    (*argument == '-' &&
			     memchr(argument, 'B',
				    1 + strspn(argument + 1, make->scheduler.flags))))
				return true;
	return false;
}

bool tool_deletes_files(const char *tool)
{
	return words_include("rm unlink", tool);
}

char *cargo_output_without_hash(const char *path)
{
	struct text plain = {};
	bool has_hash = false;

	for (const char *at = path; *at; at++) {
		if (*at == '-' && strspn(at + 1, "0123456789abcdef") == CARGO_HASH_DIGITS) {
			at += CARGO_HASH_DIGITS;
			has_hash = true;
		} else {
			text_add_char(&plain, *at);
		}
	}
	if (!has_hash)
		vec_deinit(&plain);
	return plain.items;
}

char *cargo_published_output(const char *path)
{
	AUTO_FREE char *directory = xmemdup(path, path_base(path) - path);
	AUTO_FREE char *name = ends_with(directory, "/" CARGO_DEPS) ?
				       cargo_output_without_hash(path_base(path)) :
				       NULL;

	if (!name)
		return NULL;
	return xasprintf("%.*s%s", (int)(strlen(directory) - strlen(CARGO_DEPS)), directory, name);
}

bool flag_is_cargos_own(const char *option, const char *value)
{
	if (!value)
		return starts_with(option, "--diagnostic-width=") || starts_with(option, "--json=");
	return !strcmp(option, "--extern") ||
	       (!strcmp(option, "-C") &&
		(starts_with(value, "metadata=") || starts_with(value, "extra-filename="))) ||
	       (!strcmp(option, "-L") && starts_with(value, "native="));
}

char *cmake_build_directory(const struct invocation *invocation)
{
	AUTO(command_line_deinit) struct command_line line = command_line_parse(invocation);
	const char **words = line.words.items;

	if (line.words.count < 3 || strcmp(path_base(words[0]), "cmake") ||
	    strcmp(words[1], "--build"))
		return NULL;
	return path_absolute(invocation->cwd, words[2]);
}
