/* The code objects of one CPython process: the name, file and lines of each function. */
#pragma once

#include "tracer/probe/probe.h"
#include "tracer/probe/python/layout.h"

struct python_code {
	uint64_t signature; /* tells it from another that has since been given its address */
	uint64_t last_walk; /* in which it was met */
	bool is_function; /* and not the body of a module or class */
	char *name, *file;
	uint32_t first_line;
	int64_t instructions; /* how many it has; only from 3.11, like the next */
	int32_t first_traceable; /* the instructions before this one set its frame up */
	bool has_line_table; /* not if that was too large */
	struct text line_table;
};

struct python_codes {
	const struct probed_process *process;
	const struct python_layout *layout;
	uint64_t code_type; /* the address of PyCode_Type */
	uint64_t walk; /* the number of this one */
	size_t table_bytes_left; /* that it may still copy or decode */
	struct map by_address;
	size_t bytes; /* of all in the map */
};

/*
 * The code object at an address, valid until the next call; or NULL if the walk fails. A caller's
 * is not read again if the last walk met it too, which spares most of the reads of a deep stack.
 */
const struct python_code *python_code_at(struct python_codes *codes, uint64_t address,
					 bool is_caller);

/* The line of the instruction with this index, or 0 if it is not known. */
uint32_t python_code_line(struct python_codes *codes, const struct python_code *code,
			  int64_t index);

void python_codes_begin_walk(struct python_codes *codes);
void python_codes_deinit(struct python_codes *codes);
