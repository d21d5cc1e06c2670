/* Dependencies that show in command lines: one step names what an earlier one made. */
#include <xxhash.h>

#include "analyze/graph/edges.h"
#include "base/map.h"
#include "base/path.h"
#include "toolchain/files.h"
#include "toolchain/mentions.h"

/* Both maps lead from a hash to the last process that made such a file. */
struct matcher {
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
static const char *absolute(struct matcher *matcher, const char *path)
{
	if (*path != '/' && !matcher->directory)
		return NULL;
	text_truncate(&matcher->path, 0);
	if (*path != '/') {
		text_add(&matcher->path, matcher->directory);
		text_add_char(&matcher->path, '/');
	}
	text_add(&matcher->path, path);
	if (strstr(matcher->path.items, "/.") || strstr(matcher->path.items, "//")) {
		AUTO_FREE char *plain = path_absolute(NULL, matcher->path.items);

		text_truncate(&matcher->path, 0);
		text_add(&matcher->path, plain ?: "");
	}
	return text_string(&matcher->path);
}

static void note_output(struct matcher *matcher, const char *path)
{
	path = absolute(matcher, path);
	if (!path || file_is_device(path))
		return;
	map_at(&matcher->by_path, hash(path))->number = matcher->process->id;
	if (starts_with(path_base(path), "lib"))
		map_at(&matcher->libraries, hash(path_base(path)))->number = matcher->process->id;
	matcher->named_output = true;
	matcher->graph->members[matcher->process->id].makes_file = true;
}

static void note_main_output(struct matcher *matcher, const char *path)
{
	AUTO_FREE char *alias = file_alias(path);

	note_output(matcher, path);
	if (alias)
		note_output(matcher, alias);
}

static void link_to(struct matcher *matcher, const union map_value *maker, const char *path)
{
	if (maker)
		graph_link(matcher->graph,
			   (struct use){ maker->number, matcher->process->id, path, UNKNOWN },
			   EDGE_NAMED);
}

static void note_input(struct matcher *matcher, const char *path)
{
	path = absolute(matcher, path);
	if (path)
		link_to(matcher, map_find(&matcher->by_path, hash(path)), path);
}

static void note_mention(void *context, enum mention mention, const char *path)
{
	struct matcher *matcher = context;

	switch (mention) {
	case MENTION_INPUT:
		note_input(matcher, path);
		break;
	case MENTION_OUTPUT:
		note_output(matcher, path);
		break;
	case MENTION_LIBRARY:
		link_to(matcher, map_find(&matcher->libraries, hash(path)), path);
		break;
	}
}

/* By process: its arguments with their response files expanded, or 0. The caller frees them. */
static uint32_t *find_resolved_commands(const struct forest *forest)
{
	uint32_t *command_ids = xcalloc(forest->process_count + 1, sizeof(*command_ids));

	for (uint32_t id = 1; id <= forest->exec_count; id++)
		command_ids[forest->execs[id].process_id] = forest->execs[id].resolved_command_id;
	return command_ids;
}

struct error *edges_from_names(struct graph *graph)
{
	const struct steps *steps = &graph->steps;
	const struct forest *forest = steps->forest;
	AUTO_FREE uint32_t *resolved_ids = find_resolved_commands(forest);
	struct matcher matcher = { graph };

	forest_for_each(process, forest) {
		/* A subshell repeats its parent's arguments; a compiler's helpers, their gist. */
		if (!steps->places[process->id].scheduled || !process->execs ||
		    (forest->processes[process->parent_id].output_id &&
		     steps->places[process->id].role == ROLE_PART))
			continue;
		matcher.process = process;
		matcher.directory = db_string(forest->db, process->cwd_id);
		matcher.named_output = false;

		struct argv arguments = db_argv(forest->db,
						resolved_ids[process->id] ?: process->command_id);

		command_visit_mentions(steps_tool(steps, process->id), arguments.bytes,
				       arguments.size, note_mention, &matcher);
		if (!matcher.named_output && process->output_id)
			note_main_output(&matcher, db_string(forest->db, process->output_id) ?: "");
	}
	map_deinit(&matcher.by_path);
	map_deinit(&matcher.libraries);
	vec_deinit(&matcher.path);
	return db_lookup_error(forest->db);
}
