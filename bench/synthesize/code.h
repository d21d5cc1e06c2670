/* The programs of a synthetic build, and made-up call stacks that look like theirs. */
#pragma once

#include "schema/write/writer.h"

enum tool { MAKE, SH, SED, GCC, GXX, CC1, CC1PLUS, AS, AR, LD, TOOL_COUNT };

struct tool_facts {
	const char *name, *exe;
	int64_t rss_mib; /* a usual peak */
	uint32_t functions; /* how many it has, beyond those of its phases */
};

extern const struct tool_facts tool_facts[TOOL_COUNT];

struct code;

struct code *code_create(struct writer *writer);
void code_destroy(struct code *code);

/* Draws a stack of the tool into the sample's stack_id and stack_end. Returns its leaf frame. */
uint32_t code_draw_stack(struct code *code, enum tool tool, struct sample_row *sample);
