/* Regular expressions that users type. */
#pragma once

#include <regex.h>

#include "base/error.h"

/* Compiles an extended one. `taker` names the option or operator in the usage error. */
struct error *pattern_compile(regex_t *regex, const char *pattern, int flags, const char *taker);
