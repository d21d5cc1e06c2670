/* Finding the symbols that a running program exports, from its memory alone. No file is opened. */
#pragma once

#include "base/map.h"
#include "tracer/probe/memory.h"

/* One loaded ELF file. */
struct loaded_object {
	uint64_t bias; /* what is added to the addresses in the file */
	uint64_t dynamic; /* the address of its dynamic section */
};

struct exports {
	struct memory *memory;
	struct loaded_object program;
	bool has_loader;
	uint64_t identity; /* a hash of the program's headers and build id */
	struct map *cache; /* shared by all processes, so that each binary is searched once */
};

/* `auxv` is the process's auxiliary vector. A failure is the walk's. */
struct exports exports_open(struct memory *memory, const struct text *auxv, struct map *cache);

/*
 * The symbol's address in the program, or else in its libraries; or 0. Not finding it while the
 * loader is at work fails the walk.
 */
uint64_t exports_find(const struct exports *exports, const char *name);
