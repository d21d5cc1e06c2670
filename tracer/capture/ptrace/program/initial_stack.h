/* The stack that the kernel gives a new program: argc, argv, envp, auxv, and then their strings. */
#pragma once

#include "base/macros.h"

/* The pointers lead into the bytes that were parsed; the addresses are the process's. */
struct initial_stack {
	const char *arguments, *environment; /* strings, each with its NUL */
	size_t arguments_size, environment_size;
	const char *filename; /* as given to execve */
	uint64_t argv_address, envp_address;
	uint64_t vdso_address; /* 0 if there is none */
};

/*
 * Parses a copy of the memory from `address`, the first stack pointer, for a program whose words
 * have `word_size` bytes, 4 or 8. Returns false if the copy is too short or makes no sense.
 */
bool initial_stack_parse(struct initial_stack *stack, const char *bytes, size_t size,
			 uint64_t address, size_t word_size);

/* Returns the value of a variable of the environment, or NULL. */
const char *initial_stack_getenv(const struct initial_stack *stack, const char *name);
