/* A command line as a list, with the arguments of its response files in place of each @FILE. */
#pragma once

#include "base/units.h"
#include "toolchain/toolchain.h"

/* For one command line. An @FILE past these limits, or one that cannot be read, stays as it is. */
#define RESPONSE_MAX_BYTES (8 * MIB)
#define RESPONSE_MAX_FILES 64

struct arguments {
	VEC(const char *) list;
	string_vec buffers; /* the response files, into which the list points */
};

void arguments_deinit(struct arguments *arguments);

/* With `lines`, each line is an argument; without, words are quoted as GCC's are. */
void arguments_expand(struct arguments *arguments, const char *cwd, bool lines,
		      response_reader *read_file);
