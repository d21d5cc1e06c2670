/*
 * The dependencies of Cargo's build scripts. Cargo compiles a script, runs it in its package's
 * directory, and passes what it printed to the compiles of that package. No file or argument shows
 * the second of those edges.
 */
#include "analyze/graph/edges.h"
#include "base/dict.h"
#include "toolchain/files.h"

static bool is_build_script(const char *tool)
{
	return tool_kind(tool) == TOOL_BUILD_SCRIPT;
}

static bool has_build_scripts(const struct forest *forest)
{
	for (uint32_t id = 1; id <= forest->tool_count; id++)
		if (is_build_script(forest->tools[id]))
			return true;
	return false;
}

/* Packages may nest, so the search goes no higher than the directory that holds a `src`. */
static const struct dict_entry *script_of_package(const struct dict *scripts, const char *source)
{
	for (const char *slash = strrchr(source, '/'); slash;
	     slash = memrchr(source, '/', slash - source)) {
		const struct dict_entry *script = dict_find(scripts, source, slash - source);

		if (script || starts_with(slash, "/src/"))
			return script;
	}
	return NULL;
}

static void follow(struct graph *graph, const struct dict_entry *maker, uint32_t id)
{
	if (maker)
		graph_link(graph, (struct use){ maker->value.number, id, maker->key, UNKNOWN },
			   EDGE_NAMED);
}

void edges_from_build_scripts(struct graph *graph)
{
	const struct forest *forest = graph->steps.forest;
	/* From a script's path to the compile that made it, and from its directory to its run. */
	AUTO(dict_deinit) struct dict compiles = {}, runs = {};

	if (!has_build_scripts(forest))
		return;
	forest_for_each(process, forest) {
		if (graph->steps.places[process->parent_id].role != ROLE_SCHEDULER)
			continue;

		const char *source = db_string(forest->db, process->source_id);
		const char *output = db_string(forest->db, process->output_id);
		const char *exe = db_string(forest->db, process->exe_id);
		const char *directory = db_string(forest->db, process->cwd_id);
		AUTO_FREE char *alias = output ? file_alias(output) : NULL;

		if (alias && is_build_script(alias))
			dict_at_string(&compiles, alias)->value.number = process->id;
		else if (source && output)
			follow(graph, script_of_package(&runs, source), process->id);
		if (exe && directory && is_build_script(exe)) {
			follow(graph, dict_find_string(&compiles, exe), process->id);
			dict_at_string(&runs, directory)->value.number = process->id;
		}
	}
}
