/* A command line as a diagnosis shows it. */
#pragma once

#include "base/macros.h"

/*
 * Quotes the first arguments for a shell, and ends with "..." if there are more. No argument is cut
 * short, since half a secret could not be masked. The caller frees it.
 */
char *command_line_abridge(const char *argv_raw, size_t size);
