/* What the path of a C or C++ header says about it, and what precompiling one asks of flags. */
#pragma once

#include "base/macros.h"

/* Whether it is one of a compiler's own, wherever that compiler is installed. */
bool header_is_of_compiler(const char *path);

/* The part of the path that an #include <...> would give, or NULL if it is in no `include`. */
const char *header_included_name(const char *path);

/* If this is a precompiled header, the length of its file name without .gch or .pch; or else 0. */
size_t header_precompiled_length(const char *path);

/* Whether the compiler includes it before every source, unasked. */
bool header_is_implicit(const char *path);

/*
 * Whether a precompiled header and its users must agree on this option. Macros, search paths and
 * warnings count as free: they matter only where the header depends on them.
 */
bool flag_must_match_precompiled(const char *option);

/* Whether the option stops a compiler after preprocessing. */
bool flag_only_preprocesses(const char *option);
