/*
 * What `rerun` prints for each box. The page has the command line already, and the text around it
 * is the same for many boxes, so only that is kept.
 */
#pragma once

#include "analyze/html/boxes.h"

/* Numbers in scripts.texts. A box with no script has neither; an odd one is all `before`. */
struct script {
	uint32_t before, after;
};

struct scripts {
	struct script *by_box;
	struct dict texts; /* the first is empty */
	uint32_t left_out; /* boxes whose scripts did not fit */
};

/* The scope needs RERUN_FOREST_PARTS. A command line of more than `command_bytes` gets none. */
struct scripts scripts_of(const struct scope *scope, const struct boxes *boxes,
			  size_t command_bytes);
void scripts_deinit(struct scripts *scripts);
