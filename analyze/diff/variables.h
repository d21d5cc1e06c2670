/* How the environment of a step differs between two runs. */
#pragma once

#include "analyze/diff/changes.h"

struct variables;

/* Both sides need ENVIRONMENT_FOREST_PARTS, and the diff its moves. */
struct variables *variables_create(struct diff *diff);
void variables_destroy(struct variables *variables);
DEFINE_AUTO_PTR(struct variables, variables_destroy)
#define AUTO_VARIABLES AUTO_PTR(variables_destroy)

/* Such as "CFLAGS=-O0 -> -O2, +DEBUG=1", which lasts as long as the diff; or NULL. */
const char *variables_compare(struct variables *variables, const uint32_t process_ids[SIDES]);
