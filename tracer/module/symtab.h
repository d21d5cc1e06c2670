/* The functions of ELF symbol tables, by address. A zeroed table is empty. */
#pragma once

#include "tracer/module/elf_file.h"

/* A binary's .dynsym, and the MiniDebugInfo that has the rest. */
#define MAX_SYMBOL_SOURCES 2

/* A compiler has tens of thousands, so this is small, and its name is not read until it is used. */
struct symbol {
	uint64_t start;
	uint32_t name_offset;
	uint32_t size : 29;
	uint32_t sized : 1; /* if not, `size` only reaches to the end of the section */
	uint32_t local : 1;
	uint32_t source : 1;
};

struct symbol_source {
	const struct elf_file *file; /* may be NULL */
	uint32_t section_type; /* SHT_SYMTAB or SHT_DYNSYM */
};

struct symtab {
	VEC(struct symbol) symbols; /* by address; of those at one address, the largest first */
	const char *strings[MAX_SYMBOL_SOURCES];
	/* Addresses are split into buckets of one size. Each has the index of its first symbol. */
	uint64_t first_address;
	unsigned int bucket_bits;
	u32_vec buckets;
};

/* Fills an empty table, and returns whether it names any function. The files must outlive it. */
bool symtab_load(struct symtab *table, const struct symbol_source *sources, size_t count);
void symtab_deinit(struct symtab *table);

/*
 * Returns the first of the symbols that cover the address and start at one place, or NULL. The
 * nearest earlier symbol is not enough.
 */
const struct symbol *symtab_find(const struct symtab *table, uint64_t elf_vaddr);

/* How many symbols, from this one on, start where it does. */
size_t symtab_count_aliases(const struct symtab *table, const struct symbol *first);

/* As it is in the file, mangled. */
static inline const char *symtab_name(const struct symtab *table, const struct symbol *symbol)
{
	return table->strings[symbol->source] + symbol->name_offset;
}
