/* Which phase a compiler was in, from the innermost frame of a stack that a rule marks. */
#pragma once

#include "tree/scope.h"

/* Phases are small numbers. This one is for tools that no rule names. */
#define PHASE_NONE 0
/* And this one for a stack, of a tool that has rules, in which none marks a frame. */
#define PHASE_OTHER 1

struct phases;

/* Takes the rules of `rules_path`, unless it is NULL, and the built-in ones. Loads the stacks. */
struct error *phases_create(struct scope *scope, const char *rules_path, struct phases **out);
void phases_destroy(struct phases *phases);
DEFINE_AUTO_PTR(struct phases, phases_destroy)
#define AUTO_PHASES AUTO_PTR(phases_destroy)

/* Remembers its answers, so that a call for each sample is cheap. */
unsigned phases_classify(struct phases *phases, uint32_t tool_id, uint32_t stack_id);

/* Every phase is below this count. */
unsigned phases_count(const struct phases *phases);

/* "parse", "other"...; NULL for PHASE_NONE. It lasts as long as `phases`. */
const char *phases_name(const struct phases *phases, unsigned phase);
