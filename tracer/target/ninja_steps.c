/* Finding a command of ninja's in its manifest. */
#include "tracer/target/ninja_steps.h"

#include <xxhash.h>

#include "base/path.h"
#include "toolchain/targets.h"

/* Ninja may write its manifest anew and start again, so an unknown command has it read again. */
#define MAX_READINGS 3

struct manifest {
	struct dict strings;
	VEC(struct ninja_step) steps;
	struct map by_command, by_output; /* from a hash to a place in `steps`, from 1 */
};

struct ninja_steps {
	struct process_rights rights;
	char *path;
	int readings;
	bool too_large;
	struct manifest manifest;
};

struct indexer {
	struct manifest *manifest;
	const char *directory;
	struct meson_targets meson;
};

static uint64_t hash(const char *string)
{
	return XXH3_64bits(string, strlen(string));
}

static struct ninja_step *look_up(const struct manifest *manifest, const struct map *index,
				  const char *key)
{
	const union map_value *number = map_find(index, hash(key));

	return number ? &manifest->steps.items[number->number - 1] : NULL;
}

static char *find_target(const struct indexer *indexer, const struct ninja_edge *edge)
{
	const struct manifest *manifest = indexer->manifest;
	const struct ninja_step *linked = cmake_edge_links_input(edge) ?
						  look_up(manifest, &manifest->by_output,
							  edge->inputs) :
						  NULL;

	if (linked)
		return xstrdup(linked->target);
	return meson_target_of_output(&indexer->meson, indexer->directory, edge->output) ?:
		       cmake_target_of_edge(edge);
}

static void add_edge(void *context, const struct ninja_edge *edge)
{
	struct indexer *indexer = context;
	struct manifest *manifest = indexer->manifest;
	AUTO_FREE char *target = find_target(indexer, edge);
	struct ninja_step step = { dict_intern(&manifest->strings, edge->output),
				   dict_intern(&manifest->strings, target ?: edge->output),
				   dict_intern(&manifest->strings, edge->file), edge->line };
	int64_t *number = &map_at(&manifest->by_command, hash(edge->command))->number;

	vec_push(&manifest->steps, step);
	map_at(&manifest->by_output, hash(edge->output))->number = (int64_t)manifest->steps.count;
	if (*number) {
		bool shared = manifest->steps.items[*number - 1].target == step.target;

		vec_push(&manifest->steps,
			 (struct ninja_step){ .target = shared ? step.target : NULL });
	}
	*number = (int64_t)manifest->steps.count;
}

static bool read_file(void *rights, const char *path, size_t limit, struct text *out)
{
	return workload_file_read(rights, path, limit, out);
}

static void manifest_deinit(struct manifest *manifest)
{
	dict_deinit(&manifest->strings);
	vec_deinit(&manifest->steps);
	map_deinit(&manifest->by_command);
	map_deinit(&manifest->by_output);
}

static void read_meson_targets(const struct ninja_steps *steps, struct indexer *indexer)
{
	AUTO_FREE char *path = path_absolute(indexer->directory, MESON_TARGETS_FILE);
	AUTO_TEXT struct text json = {};

	if (workload_file_read(&steps->rights, path, NINJA_MAX_BYTES, &json))
		meson_targets_parse(&indexer->meson, text_string(&json), json.count);
}

static void read_manifest(struct ninja_steps *steps, const char *directory)
{
	AUTO(manifest_deinit) struct manifest manifest = {};
	struct indexer indexer = { &manifest, directory };
	const struct tool_files files = { read_file, .context = &steps->rights };

	read_meson_targets(steps, &indexer);

	enum ninja_result result = ninja_file_read(
		&(struct ninja_reader){ &files, add_edge, &indexer }, directory, steps->path);

	meson_targets_deinit(&indexer.meson);
	steps->too_large = result == NINJA_TOO_LARGE;
	steps->readings = result == NINJA_READ ? steps->readings + 1 : MAX_READINGS;
	if (result == NINJA_READ)
		manifest = TAKE(steps->manifest, manifest);
}

struct ninja_steps *ninja_steps_create(const struct process_rights *rights, const char *manifest)
{
	struct ninja_steps *steps = NEW(struct ninja_steps);

	*steps = (struct ninja_steps){ *rights, xstrdup(manifest ?: "build.ninja") };
	return steps;
}

void ninja_steps_destroy(struct ninja_steps *steps)
{
	manifest_deinit(&steps->manifest);
	free(steps->path);
	free(steps);
}

const struct ninja_step *ninja_steps_find(struct ninja_steps *steps, const char *directory,
					  const char *command, const char *output)
{
	const struct manifest *manifest = &steps->manifest;

	if (!steps->readings || (command && steps->readings < MAX_READINGS &&
				 !look_up(manifest, &manifest->by_command, command)))
		read_manifest(steps, directory);
	if (command)
		return look_up(manifest, &manifest->by_command, command);
	return output ? look_up(manifest, &manifest->by_output, path_below(directory, output)) :
			NULL;
}

bool ninja_steps_too_large(const struct ninja_steps *steps)
{
	return steps->too_large;
}
