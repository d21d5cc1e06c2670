/* Labelled lines of text, for the pane or a whole screen. The text is not yet escaped. */
#pragma once

#include "base/vec.h"

struct fact {
	const char *label;
	char *value;
};

/* The last of them is the one that may be long. */
typedef VEC(struct fact) fact_vec;

PRINTF_LIKE(3, 4) void facts_add(fact_vec *facts, const char *label, const char *format, ...);
void facts_deinit(fact_vec *facts);
#define AUTO_FACTS AUTO(facts_deinit)
