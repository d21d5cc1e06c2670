/* Dependencies that show in command lines: one step names what an earlier one made. */
#include <xxhash.h>

#include "analyze/graph/edges.h"
#include "base/map.h"
#include "base/path.h"
#include "toolchain/files.h"
#include "toolchain/mentions.h"

/* Both maps lead from a hash to the last process that made such a file. */
struct linker {
	struct graph *graph;
	struct map by_path;
	struct map libraries; /* by their names alone */
	const struct process_row *process;
	const char *directory; /* of that process, or NULL */
	bool named_output; /* its arguments did */
	struct text path;
};

static uint64_t hash(const char *string)
{
	return XXH3_64bits(string, strlen(string));
}

/* Returns NULL if that is not known. The result lasts until the next call. */
static const char *absolute(struct linker *linker, const char *path)
{
	if (*path != '/' && !linker->directory)
		return NULL;
	text_truncate(&linker->path, 0);
	if (*path != '/') {
		text_add(&linker->path, linker->directory);
		text_add_char(&linker->path, '/');
	}
	text_add(&linker->path, path);
	if (strstr(linker->path.items, "/.") || strstr(linker->path.items, "//")) {
		AUTO_FREE char *plain = path_absolute(NULL, linker->path.items);

		text_truncate(&linker->path, 0);
		text_add(&linker->path, plain ?: "");
	}
	return text_string(&linker->path);
}

static void note_output(struct linker *linker, const char *path)
{
	path = absolute(linker, path);
	if (!path || file_is_device(path))
		return;
	map_at(&linker->by_path, hash(path))->number = linker->process->id;
	if (starts_with(path_base(path), "lib"))
		map_at(&linker->libraries, hash(path_base(path)))->number = linker->process->id;
	linker->named_output = true;
}

static void note_main_output(struct linker *linker, const char *path)
{
	AUTO_FREE char *alias = file_alias(path);

	note_output(linker, path);
	if (alias)
		note_output(linker, alias);
}

static void link_to(struct linker *linker, const union map_value *maker, const char *path)
{
	if (maker)
		graph_link(linker->graph, maker->number, linker->process->id, path, EDGE_NAMED);
}

static void note_input(struct linker *linker, const char *path)
{
	path = absolute(linker, path);
	if (path)
		link_to(linker, map_find(&linker->by_path, hash(path)), path);
}

static void note_mention(void *context, enum mention mention, const char *path)
{
	struct linker *linker = context;

	switch (mention) {
	case MENTION_INPUT:
		note_input(linker, path);
		break;
	case MENTION_OUTPUT:
		note_output(linker, path);
		break;
	case MENTION_LIBRARY:
		link_to(linker, map_find(&linker->libraries, hash(path)), path);
		break;
	}
}

struct error *edges_from_names(struct graph *graph)
{
	const struct steps *steps = &graph->steps;
	const struct forest *forest = steps->forest;
	struct linker linker = { graph };

	forest_for_each(process, forest) {
		/* A subshell repeats its parent's arguments; a compiler's helpers, their gist. */
		if (!steps->places[process->id].scheduled || !process->execs ||
		    (forest->processes[process->parent_id].output_id &&
		     steps->places[process->id].role == ROLE_PART))
			continue;
		linker.process = process;
		linker.directory = db_string(forest->db, process->cwd_id);
		linker.named_output = false;

		struct argv arguments = db_argv(forest->db, process->command_id);

		command_visit_mentions(steps_tool(steps, process->id), arguments.bytes,
				       arguments.size, note_mention, &linker);
		if (!linker.named_output && process->output_id)
			note_main_output(&linker, db_string(forest->db, process->output_id) ?: "");
	}
	map_deinit(&linker.by_path);
	map_deinit(&linker.libraries);
	vec_deinit(&linker.path);
	return db_lookup_error(forest->db);
}
