/* The line table of one compilation unit. */
#pragma once

#include <elfutils/libdw.h>

#include "tracer/module/elf_file.h"

/* It holds from its address up to the next row's. */
struct line_row {
	uint64_t start;
	uint32_t file; /* an index in the unit's files, or NO_CODE */
	uint32_t line;
};

/* In the row that ends a sequence. */
#define NO_CODE UINT32_MAX

typedef VEC(struct line_row) line_rows;

/* Fills an empty list, in address order. libdw must have opened the file, to decompress it. */
void lines_read(line_rows *rows, const struct elf_file *file, Dwarf_Die *unit);

/* Returns NULL if the table says nothing of the address. */
const struct line_row *lines_find(const line_rows *rows, uint64_t elf_vaddr);
