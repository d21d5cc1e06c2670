/* Any bytes as the arguments of a scheduler, a shell or a program that writes its operands. */
#include "analyze/graph/drivers.h"
#include "analyze/graph/mentions.h"
#include "base/vec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_mention(void *context, enum mention mention, const char *path)
{
	const struct arguments *arguments = context;

	if (mention > MENTION_LIBRARY ||
	    !memmem(arguments->bytes, arguments->size, path, strlen(path)))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const tools[] = { "sh", "cp", "touch" };
	AUTO_FREE char *bytes = xmemdup(data, size);
	struct arguments arguments = { bytes, size };

	for (size_t i = 0; i < ARRAY_SIZE(tools); i++)
		mentions_visit(tools[i], arguments, check_mention, &arguments);
	if (scheduler_jobs(scheduler_find("make"), arguments) < 0)
		abort();
	return 0;
}
