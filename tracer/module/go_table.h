/* The function table that a Go program keeps for its own tracebacks, even when stripped. */
#pragma once

#include "tracer/module/elf_file.h"

struct go_table;

/* What the table says of one address. The strings last as long as the file. */
struct go_location {
	const char *function;
	/* NULL if not known, as in inlined code, whose line is another function's. */
	const char *file;
	uint32_t line;
	int32_t frame_size; /* how far the function has moved the stack pointer, or -1 */
	bool switches_stacks; /* as the runtime does to collect garbage or to call C */
	bool returns_to_caller; /* it switches, but the goroutine waits for it as for any call */
	bool outermost; /* a goroutine or a thread starts here */
};

/* Returns NULL if the file has no table of Go 1.18 or later. The caller frees it. */
struct go_table *go_table_create(const struct elf_file *file);

/* The same from the bytes of the section, and the address of the first Go function. */
struct go_table *go_table_parse(struct cursor section, uint64_t text_vaddr);

bool go_table_find(const struct go_table *table, uint64_t elf_vaddr, struct go_location *location);
