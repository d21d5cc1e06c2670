/* Hiding the parts of names that tools draw at random, so that two runs can be compared. */
#pragma once

#include "base/text.h"

/* Appends the path or argument, with an X for each random character: /tmp/ccXXXXXX.s. */
void temporary_mask(struct text *out, const char *name);
