/* The names of steps. */
#include "analyze/graph/steps.h"
#include "base/path.h"
#include "toolchain/table.h"

#define SHORT_PATH_NAMES 3
#define SHORT_RECIPE_BYTES 80
#define MAX_NAME_BYTES 120

const char *steps_short_path(const struct steps *steps, const char *path)
{
	const char *below = path_below(steps->scope->run->cwd, path);
	int names = 0;

	for (const char *at = path + strlen(path); below == path && at > path + 1; at--)
		if (at[-1] == '/' && ++names == SHORT_PATH_NAMES)
			return at;
	return below;
}

/* Among a step and its parts, the longest-lived compiler or linker, or 0. */
static uint32_t main_tool(const struct steps *steps, uint32_t id)
{
	const struct forest *forest = steps->forest;
	int64_t longest_ns = -1;
	uint32_t best = 0;

	if (steps_own_subject(steps, &forest->processes[id]))
		return id;
	if (steps->places[id].role != ROLE_STEP)
		return 0;
	forest_for_each_descendant(part, forest, id) {
		const struct process_row *process = &forest->processes[part];

		if (forest_wall_ns(forest, process) > longest_ns &&
		    steps_own_subject(steps, process)) {
			longest_ns = forest_wall_ns(forest, process);
			best = part;
		}
	}
	return best;
}

const char *steps_subject(const struct steps *steps, uint32_t id)
{
	uint32_t part = main_tool(steps, id);

	return part ? steps_own_subject(steps, &steps->forest->processes[part]) : NULL;
}

const char *steps_title(const struct steps *steps, uint32_t id)
{
	const struct process_row *process = &steps->forest->processes[id];
	const char *tool = steps_tool(steps, id);

	return tool_is_interpreter(tool) ?
		       path_base(db_string(steps->forest->db, process->source_id) ?: tool) :
		       tool;
}

/* A command line without its program; and without the script, if the tool is named after that. */
static const char *operands(const char *cmdline, const char *tool)
{
	const char *rest = cmdline + strcspn(cmdline, " ");
	AUTO_FREE char *program = xmemdup(cmdline, rest - cmdline);

	if (!*rest || !tool_is_interpreter(program) || tool_is_interpreter(tool))
		return rest;

	const char *script = strstr(rest, tool);
	const char *after = script ? script + strcspn(script, " ") : NULL;

	return after && after == script + strlen(tool) ? after : rest;
}

static char *tool_and_subject(const struct steps *steps, uint32_t id)
{
	return xasprintf("%s %s", steps_tool(steps, id),
			 steps_short_path(steps,
					  steps_own_subject(steps, &steps->forest->processes[id])));
}

char *steps_command_name(const struct steps *steps, uint32_t id)
{
	const struct forest *forest = steps->forest;
	const struct process_row *process = &forest->processes[id];
	uint32_t part = main_tool(steps, id);

	if (part &&
	    forest_wall_ns(forest, &forest->processes[part]) >= forest_wall_ns(forest, process) / 2)
		return tool_and_subject(steps, part);

	const char *tool = steps_tool(steps, id);
	const char *rest = operands(db_cmdline(forest->db, process->command_id) ?: "", tool);
	const char *directory = db_string(forest->db, process->cwd_id);

	/* All of Cargo's build scripts have one name, but each runs in its package's directory. */
	if (tool_kind(tool) == TOOL_BUILD_SCRIPT && directory &&
	    !string_equal(directory, steps->scope->run->cwd))
		return xasprintf("%s in %s", tool, path_base(directory));
	/* A recipe that does more than that speaks for itself, if it is short enough to read. */
	if (part && strlen(rest) > SHORT_RECIPE_BYTES)
		return tool_and_subject(steps, part);
	return xasprintf("%s%.*s%s", tool, MAX_NAME_BYTES, rest,
			 strlen(rest) > MAX_NAME_BYTES ? "..." : "");
}

const char *steps_target(const struct steps *steps, uint32_t id)
{
	return db_string(steps->forest->db, steps->forest->processes[id].target_id);
}

/* Nested makes use the same targets in each directory. A compile's file tells them apart. */
static const char *nested_directory(const struct steps *steps, uint32_t id)
{
	const struct process_row *process = &steps->forest->processes[id];
	const struct place *place = &steps->places[id];
	struct db *db = steps->forest->db;
	const char *directory = db_string(db, process->cwd_id);

	if (!directory || place->role != ROLE_STEP || place->builder_id ||
	    !steps->places[place->parent_id].scheduled ||
	    !string_equal(db_string(db, process->rule_id), steps_target(steps, id)) ||
	    string_equal(directory, steps->scope->run->cwd))
		return NULL;
	return steps_short_path(steps, directory);
}

char *steps_name(const struct steps *steps, uint32_t id)
{
	AUTO_FREE char *command = steps_command_name(steps, id);
	const char *target = steps_target(steps, id);

	if (!target)
		return TAKE_PTR(command);

	const char *directory = nested_directory(steps, id);

	if (*target == '/')
		target = steps_short_path(steps, target);
	else if (directory)
		return xasprintf("%s (in %s): %s", target, directory, command);
	/* "gcc app" says all that "app: gcc app" would. */
	if (words_include(command, target))
		return TAKE_PTR(command);
	return xasprintf("%s: %s", target, command);
}
