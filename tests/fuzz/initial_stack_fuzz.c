/* Any bytes as a new program's stack. */
#include <string.h>

#include "tracer/capture/ptrace/program/initial_stack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct initial_stack stack;

	for (size_t word_size = 4; word_size <= 8; word_size *= 2) {
		if (!initial_stack_parse(&stack, (const char *)data, size, 0, word_size))
			continue;

		const char *value = initial_stack_getenv(&stack, "A");

		if (strlen(stack.filename) >= size || (value && strlen(value) >= size) ||
		    (stack.arguments_size && stack.arguments[stack.arguments_size - 1]))
			__builtin_trap();
	}
	return 0;
}
