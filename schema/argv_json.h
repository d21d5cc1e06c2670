/* The `argv` column of a command. */
#pragma once

#include "base/macros.h"

/* The arguments as a JSON array, to be freed. `argv_raw` is as for escape_shell_command. */
RETURNS_NONNULL char *argv_as_json(const char *argv_raw, size_t size);
