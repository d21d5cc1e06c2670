/* The flags and programs whose cost a build can choose not to pay. */
#pragma once

#include "base/macros.h"

/* GCC's pass that finds where variables live, for a debugger, and the function that runs it. */
#define DEBUG_PASS "vartrack"
#define DEBUG_PASS_FUNCTION "variable_tracking_main"

/* Whether a C or C++ compiler's command line asks for full debug information, as -g does. */
bool command_asks_debug_information(const char *argv_raw, size_t size);

/* Each takes the path of a binary, or NULL. */
bool program_is_gnu_ld(const char *exe);
bool program_optimizes_at_link_time(const char *exe);
