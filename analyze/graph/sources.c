/* Charging each process to the owner of the source that it worked on. */
#include "analyze/graph/sources.h"

#include "base/text.h"
#include "toolchain/files.h"
#include "toolchain/temporary.h"

/* `owner` is the owner of the process's parent, which may be process 0. */
static bool helps(const struct forest *forest, const struct process_row *process,
		  const struct process_row *owner)
{
	if (!process->source_id)
		return owner->output_id;
	if (!owner->id)
		return false;
	if (process->source_id == owner->source_id)
		return true;

	const char *source = db_string(forest->db, process->source_id) ?: "";

	return string_equal(source, db_string(forest->db, owner->source_id)) ||
	       (owner->output_id && temporary_is_intermediate(source));
}

uint32_t *sources_find_owners(const struct forest *forest)
{
	uint32_t *owners = xcalloc((size_t)forest->process_count + 1, sizeof(*owners));

	forest_for_each(process, forest) {
		uint32_t inherited = owners[process->parent_id];

		if (helps(forest, process, &forest->processes[inherited]))
			owners[process->id] = inherited;
		else if (process->source_id || process->output_id)
			owners[process->id] = process->id;
	}
	return owners;
}

const char *sources_subject(const char *source, const char *output)
{
	return source && (!output || !file_is_object(source)) ? source : output;
}

static uint32_t number_source(struct source_index *index, const char *path, bool directories)
{
	const char *slash = directories ? strrchr(path, '/') : NULL;

	return dict_at(&index->names, path, slash ? (size_t)MAX(slash - path, 1) : strlen(path))
		->index;
}

static uint32_t number_owner(struct source_index *index, const struct forest *forest,
			     const struct process_row *owner, bool directories)
{
	const char *source = db_string(forest->db, owner->source_id);

	if (!source || temporary_is_intermediate(source))
		return 0;
	if (file_is_configure_check(source) || file_is_device(source) ||
	    file_is_configure_check(db_string(forest->db, owner->output_id)))
		return number_source(index, CONFIGURE_CHECKS_NAME, false);
	return number_source(index, source, directories);
}

void source_index_init(struct source_index *index, const struct forest *forest, bool directories)
{
	AUTO_FREE uint32_t *owners = sources_find_owners(forest);
	uint32_t *numbers = xcalloc((size_t)forest->process_count + 1, sizeof(*numbers));

	*index = (struct source_index){ .by_process = numbers };
	dict_intern(&index->names, "");
	forest_for_each(process, forest)
		numbers[process->id] = owners[process->id] == process->id ?
					       number_owner(index, forest, process, directories) :
					       numbers[owners[process->id]];
}

void source_index_deinit(struct source_index *index)
{
	dict_deinit(&index->names);
	free(index->by_process);
}
