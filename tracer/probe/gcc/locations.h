/* Turning GCC's locations, which are plain numbers, into files, lines and chains of includes. */
#pragma once

#include "base/dict.h"
#include "tracer/probe/gcc/layout.h"

/* A stretch of locations within one file: a copy of one of GCC's ordinary line maps. */
struct gcc_line_map {
	uint64_t start, included_from, file_address;
	uint32_t line;
	uint8_t column_bits;
};

/* Set the first four fields, and zero the rest. */
struct gcc_locations {
	struct memory *memory;
	const struct gcc_layout *layout;
	uint64_t line_table_variable;
	const char *cwd; /* what relative names are relative to, or NULL */

	uint64_t line_table; /* that the rest was read from */
	VEC(struct gcc_line_map) maps;
	struct map paths_by_address;
	struct dict paths;
	struct text scratch;
};

void gcc_locations_deinit(struct gcc_locations *locations);

struct gcc_place {
	const char *path; /* NULL if not known. It lasts until gcc_locations_deinit. */
	uint32_t line;
	uint64_t included_from; /* the location of the #include, or 0 outside any header */
};

/* A location within a macro's expansion gives the place where the macro was used. */
struct gcc_place gcc_locate(struct gcc_locations *locations, uint64_t location);

/*
 * The name of the first file that the line maps know, as it was given. A precompiled header
 * replaces them with those of the compile that made it. It lasts until the next call of any kind.
 */
const char *gcc_first_file(struct gcc_locations *locations);
