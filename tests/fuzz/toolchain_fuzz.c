/* Any command line gives absolute paths or none. What follows a 0xff byte is each response file. */
#include "toolchain/toolchain.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct text response;

static bool read_response(struct text *out, const char *path, size_t limit)
{
	(void)path;
	text_truncate(out, 0);
	text_append(out, text_string(&response), MIN(response.count, limit));
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *mark = memchr(data, 0xff, size);
	size_t argv_size = mark ? (size_t)(mark - data) : size;
	AUTO_FREE char *argv = xmemdup(data, argv_size);
	const struct step_paths parent = { "/in.c", "/out", .drives = size & 1 };

	text_truncate(&response, 0);
	if (mark)
		text_append(&response, mark + 1, size - argv_size - 1);

	AUTO_FREE char *tool = tool_name(argv, argv_size, size & 2 ? argv : NULL, argv);
	AUTO(step_paths_deinit)
	struct step_paths paths = toolchain_paths(tool, argv, argv_size, "/work", &parent,
						  read_response);

	if ((paths.source && *paths.source != '/') || (paths.output && *paths.output != '/'))
		abort();
	return 0;
}
