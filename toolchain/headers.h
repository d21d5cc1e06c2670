/* What the path of a C or C++ header says about it. */
#pragma once

#include "base/macros.h"

/* Whether it is one of a compiler's own, wherever that compiler is installed. */
bool header_is_of_compiler(const char *path);

/* The part of the path that an #include <...> would give, or NULL if it is in no `include`. */
const char *header_included_name(const char *path);

/* If this is a precompiled header, the length of its file name without .gch or .pch; or else 0. */
size_t header_precompiled_length(const char *path);
