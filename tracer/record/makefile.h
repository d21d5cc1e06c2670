/* Finding lines in the text of a makefile, where make's own numbers are not exact. */
#pragma once

#include "base/map.h"
#include "base/text.h"

struct makefile {
	struct text text;
	uint64_t hash; /* of the text */
	u32_vec line_starts;
	struct map shell_calls; /* the answers so far, by the line that was asked about */
	/* The last line of a recipe that was found. The search for a later one goes on from it. */
	struct recipe_place {
		uint32_t first_line, index, line;
	} last;
};

/* Takes over the text, which may be anything. */
struct makefile *makefile_create(struct text *text);
void makefile_destroy(struct makefile *makefile);

/*
 * The line of command `index`, counted from 0, of the recipe that begins on `first_line`. `start`
 * is how that command begins. A recipe that is not there, since $(eval) made it, gives
 * `first_line`.
 */
uint32_t makefile_find_recipe_line(struct makefile *makefile, uint32_t first_line, uint32_t index,
				   const char *start);

/*
 * make knows a variable by the line of its last assignment. If that only appends something else to
 * it, returns the one earlier assignment that calls $(shell). Otherwise returns `line`.
 */
uint32_t makefile_find_shell_call(struct makefile *makefile, uint32_t line, const char *variable);
