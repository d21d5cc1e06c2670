/* Parsing a new program's stack, which yields its arguments and file name in one read. */
#include "tracer/capture/ptrace/program/initial_stack.h"

#include "tracer/procfs/auxv.h"

struct words {
	const char *bytes;
	size_t size, word_size, offset;
};

/* Returns 0, which ends every list here, at the end of the bytes. */
static uint64_t next_word(struct words *words)
{
	uint64_t word = 0;

	if (words->size - words->offset < words->word_size)
		return 0;
	memcpy(&word, words->bytes + words->offset, words->word_size);
	words->offset += words->word_size;
	return word;
}

/* Skips a list of pointers, and returns the first of them, or 0. */
static uint64_t skip_list(struct words *words)
{
	uint64_t first = next_word(words);

	for (uint64_t word = first; word;)
		word = next_word(words);
	return first;
}

bool initial_stack_parse(struct initial_stack *stack, const char *bytes, size_t size,
			 uint64_t address, size_t word_size)
{
	struct words words = { bytes, size, word_size };

	next_word(&words);
	stack->argv_address = address + words.offset;

	uint64_t first_argument = skip_list(&words);

	stack->envp_address = address + words.offset;

	/* The strings lie end to end: the arguments, the environment, the file name. */
	uint64_t first_variable = skip_list(&words);
	struct auxv auxv = { bytes + words.offset, size - words.offset, word_size };
	uint64_t filename = auxv_value(auxv, AT_EXECFN) - address;
	uint64_t environment = first_variable ? first_variable - address : filename;
	uint64_t arguments = first_argument ? first_argument - address : environment;

	if (!arguments || arguments > environment || environment > filename || filename >= size ||
	    bytes[environment - 1] || bytes[filename - 1] ||
	    !memchr(bytes + filename, '\0', size - filename))
		return false;
	stack->arguments = bytes + arguments;
	stack->arguments_size = environment - arguments;
	stack->environment = bytes + environment;
	stack->environment_size = filename - environment;
	stack->filename = bytes + filename;
	stack->vdso_address = auxv_value(auxv, AT_SYSINFO_EHDR);
	return true;
}

const char *initial_stack_getenv(const struct initial_stack *stack, const char *name)
{
	const char *end = stack->environment + stack->environment_size;
	size_t length = strlen(name);

	for (const char *entry = stack->environment; entry < end; entry += strlen(entry) + 1)
		if (!strncmp(entry, name, length) && entry[length] == '=')
			return entry + length + 1;
	return NULL;
}
