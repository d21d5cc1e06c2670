/* How a process ended, in the words that every program and report uses. */
#pragma once

#include "base/units.h"

/* "SIGSEGV", or the number of a signal that has no name. */
struct figure format_signal(int64_t signal);

/* "exit 2", "killed by SIGTERM" or "status not known". Either figure may be UNKNOWN. */
struct figure format_status(int64_t exit_code, int64_t signal);
