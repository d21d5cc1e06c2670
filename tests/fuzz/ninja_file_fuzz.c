/* Any bytes as a ninja manifest, as the first files that it includes, and as Meson's targets. */
#include "toolchain/targets.h"

#define READABLE_FILES 3

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct input {
	const uint8_t *data;
	size_t size;
	int files;
	struct meson_targets meson;
};

static bool read_file(void *context, const char *path, size_t limit, struct text *out)
{
	struct input *input = context;

	if (*path != '/')
		abort();
	text_truncate(out, 0);
	text_append(out, input->data, MIN(input->size, limit));
	return input->files++ < READABLE_FILES;
}

static void check_edge(void *context, const struct ninja_edge *edge)
{
	const struct input *input = context;
	size_t bytes = strlen(edge->command);

	ninja_for_each_path(path, edge->implicit_inputs) bytes += strlen(path);
	if (!*edge->output || *edge->file != '/' || !edge->line || bytes > INT32_MAX)
		abort();
	free(cmake_target_of_edge(edge));
	free(meson_target_of_output(&input->meson, "/work", edge->output));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { data, size };
	const struct tool_files files = { read_file, .context = &input };

	meson_targets_parse(&input.meson, (const char *)data, size);
	ninja_file_read(&(struct ninja_reader){ &files, check_edge, &input, size & 1 }, "/work",
			"build.ninja");
	meson_targets_deinit(&input.meson);
	return 0;
}
