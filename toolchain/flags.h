/* The flags of a command line, apart from the files that it reads and writes. */
#pragma once

#include "base/macros.h"

/* `value` is the next argument if the option takes it, or else NULL. */
typedef void flag_visitor(void *context, const char *option, const char *value);

/*
 * Visits the program's own name, and then each option that does more than say where a result goes.
 * The options of a script, or of a tool that is not known, are read as a C compiler's.
 */
void command_visit_flags(const char *argv_raw, size_t size, flag_visitor *visit, void *context);
