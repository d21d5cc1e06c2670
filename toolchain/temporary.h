/* The names that tools draw at random for their temporary files. */
#pragma once

#include "base/text.h"

/* Appends the path or argument, with an X for each random character: /tmp/ccXXXXXX.s. */
void temporary_mask(struct text *out, const char *name);

/*
 * The same, but also masks any long word with a capital in a name directly under /tmp. That catches
 * a script's own template, and some real names too, so use the result only to compare.
 */
void temporary_mask_loosely(struct text *out, const char *name);

/* The length of a path up to the end of its first random part; 0 if it has none. */
size_t temporary_prefix_length(const char *path);

/* Whether a tool made this path up, to pass data to its helpers. It is nobody's source. */
bool temporary_is_intermediate(const char *path);

/* The same for a path on a helper's command line, where /work/ccabcdef.s is no coincidence. */
bool temporary_may_be_intermediate(const char *path);
