/* The table in which a code object of CPython gives the line of each instruction. */
#pragma once

#include "base/cursor.h"

/*
 * The line of the instruction with this index, each instruction being two bytes; or 0 if it has
 * none. `minor` is the release.
 */
uint32_t python_line_at(int minor, struct cursor table, uint32_t first_line, int64_t index);
