/* The names of kernel functions. */
#pragma once

#include "base/text.h"

#define KERNEL_MODULE "[kernel]"

struct kernel_symbol {
	uint64_t start;
	uint32_t name, module; /* offsets in `strings`, or 0 for none */
};

/* A zeroed one is empty. */
struct kallsyms {
	VEC(struct kernel_symbol) symbols;
	struct text strings;
};

/* Leaves it empty if the kernel hides its addresses from this user. */
void kallsyms_load(struct kallsyms *kallsyms);

/* The same from any stream. */
void kallsyms_read(struct kallsyms *kallsyms, FILE *file);
void kallsyms_deinit(struct kallsyms *kallsyms);

struct kernel_name {
	const char *function; /* NULL if not known */
	const char *module; /* KERNEL_MODULE, or the likes of "[ext4]" */
	uint64_t start, end; /* addresses, the given one among them, that have the same answer */
};

struct kernel_name kallsyms_find(const struct kallsyms *kallsyms, uint64_t address);
