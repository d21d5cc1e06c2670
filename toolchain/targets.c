/* Finding the name of a target in the paths, files and variables of each build system. */
#include "toolchain/targets.h"

#include <yajl/yajl_parse.h>

#include "base/escape.h"
#include "base/path.h"
#include "toolchain/command_line.h"
#include "toolchain/files.h"

#define CMAKE_FILES "CMakeFiles/"
#define MESON_RUN_PREFIX "meson-internal__"

/* What follows the first directory of that name, or NULL. */
static const char *below_cmake_files(const char *path)
{
	for (const char *at = path; (at = strstr(at, CMAKE_FILES)); at++)
		if (at == path || at[-1] == '/')
			return at + strlen(CMAKE_FILES);
	return NULL;
}

static char *without_suffix(const char *name, size_t length, const char *suffix)
{
	size_t size = strlen(suffix);

	if (length <= size || memcmp(name + length - size, suffix, size) != 0)
		return NULL;
	return xmemdup(name, length - size);
}

char *cmake_target_of_path(const char *path)
{
	const char *name = below_cmake_files(path ?: "");

	return name ? without_suffix(name, strcspn(name, "/"), ".dir") : NULL;
}

/* With several configurations, impl-Debug.ninja has NAME-Debug. */
static char *without_configuration(const char *name, const char *manifest)
{
	const char *dash = starts_with(manifest, "impl-") ? strchr(manifest, '-') : "";
	AUTO_FREE char *suffix = without_suffix(dash, strlen(dash), ".ninja");

	return without_suffix(name, strlen(name), suffix ?: "") ?: xstrdup(name);
}

char *cmake_target_of_edge(const struct ninja_edge *edge)
{
	char *target = cmake_target_of_path(edge->object_directory) ?:
			       cmake_target_of_path(edge->output);
	const char *name = below_cmake_files(edge->output);

	if (target || !name || !string_equal(edge->rule, "CUSTOM_COMMAND"))
		return target;
	/* `install` makes CMakeFiles/install.util, and add_custom_target(NAME) CMakeFiles/NAME. */
	if (ends_with(name, ".util"))
		return without_suffix(path_base(name), strlen(path_base(name)), ".util");
	return strchr(name, '/') ? NULL : without_configuration(name, path_base(edge->file));
}

bool cmake_edge_links_input(const struct ninja_edge *edge)
{
	return starts_with(edge->rule, "CMAKE_SYMLINK_");
}

/* The file is an array of objects, each with a "name" and then a "filename" that is an array. */
struct meson_reader {
	struct meson_targets *targets;
	enum { IN_OTHER, IN_NAME, IN_FILENAME } field;
	size_t depth; /* in objects */
	const char *name;
};

static int on_string(void *context, const unsigned char *string, size_t size)
{
	struct meson_reader *reader = context;

	if (reader->field == IN_NAME)
		reader->name = dict_at(&reader->targets->names, string, size)->key;
	else if (reader->field == IN_FILENAME)
		dict_at(&reader->targets->files, string, size)->value.pointer =
			(void *)reader->name;
	return true;
}

static int on_key(void *context, const unsigned char *bytes, size_t size)
{
	struct meson_reader *reader = context;
	AUTO_FREE char *key = reader->depth == 1 ? xmemdup(bytes, size) : NULL;

	reader->field = string_equal(key, "name")     ? IN_NAME :
			string_equal(key, "filename") ? IN_FILENAME :
							IN_OTHER;
	return true;
}

static int on_object(void *context)
{
	struct meson_reader *reader = context;

	if (!reader->depth++)
		reader->name = NULL;
	return true;
}

static int on_object_end(void *context)
{
	((struct meson_reader *)context)->depth--;
	return true;
}

void meson_targets_parse(struct meson_targets *targets, const char *json, size_t size)
{
	static const yajl_callbacks callbacks = { .yajl_string = on_string,
						  .yajl_map_key = on_key,
						  .yajl_start_map = on_object,
						  .yajl_end_map = on_object_end };
	struct meson_reader reader = { targets };
	yajl_handle parser = yajl_alloc(&callbacks, NULL, &reader);

	yajl_parse(parser, (const unsigned char *)json, size);
	yajl_free(parser);
}

void meson_targets_deinit(struct meson_targets *targets)
{
	dict_deinit(&targets->files);
	dict_deinit(&targets->names);
}

char *meson_target_of_output(const struct meson_targets *targets, const char *directory,
			     const char *output)
{
	if (starts_with(output, MESON_RUN_PREFIX))
		return xstrdup(output + strlen(MESON_RUN_PREFIX));
	if (!targets->files.entries.count || strlen(output) > PATH_MAX)
		return NULL;

	AUTO_FREE char *path = path_absolute(directory, output);
	const struct dict_entry *file = dict_find_string(&targets->files, path);

	for (const char *at = path; !file && (at = strstr(at, MESON_PRIVATE_SUFFIX)); at++)
		file = dict_find(&targets->files, path, at - path);
	return file ? xstrdup(file->value.pointer) : NULL;
}

/* NULL if it is not set, or empty. `prefix` is its name and an equals sign. */
static const char *variable(const struct invocation *invocation, const char *prefix)
{
	if (invocation->variables_raw)
		argv_for_each(entry, invocation->variables_raw, invocation->variables_size)
			if (starts_with(entry, prefix) && entry[strlen(prefix)])
				return entry + strlen(prefix);
	return NULL;
}

static bool is_cargo_test(const char *program)
{
	AUTO_FREE char *directory = xmemdup(program, path_base(program) - program);

	return ends_with(directory, "/deps/");
}

char *cargo_target(const struct invocation *invocation)
{
	const char *package = variable(invocation, "CARGO_PKG_NAME=");

	if (!package)
		return NULL;
	if (invocation_tool(invocation)->kind == TOOL_BUILD_SCRIPT)
		return xasprintf("%s" BUILD_SCRIPT_SUFFIX, package);
	if (is_cargo_test(invocation->exe ?: ""))
		return xstrdup(package);

	AUTO(command_line_deinit) struct command_line line = command_line_parse(invocation);
	const char *crate = command_line_value(&line, "--crate-name", "");

	/* Cargo also asks rustc about itself, with the variables of whatever started Cargo. */
	if (!crate || !strcmp(crate, "___"))
		return NULL;
	return xasprintf("%s%s", package,
			 starts_with(crate, "build_script_") ? BUILD_SCRIPT_SUFFIX : "");
}

char *go_target(const struct invocation *invocation)
{
	const char *package = variable(invocation, "TOOLEXEC_IMPORTPATH=");

	/* A package that is compiled for a test is "fmt [fmt.test]". */
	if (package)
		return xmemdup(package, strcspn(package, " "));

	AUTO(command_line_deinit) struct command_line line = command_line_parse(invocation);

	if (line.tool->whole_package)
		command_line_for_each(arg, &line)
			if (words_include("-p -importpath", *arg) && !string_equal(arg[1], "main"))
				return xstrdup(arg[1]);
	return NULL;
}
