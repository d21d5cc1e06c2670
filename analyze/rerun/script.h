/* A POSIX shell script that runs a recorded command again. */
#pragma once

#include "analyze/rerun/environment.h"
#include "base/text.h"
#include "tree/scope.h"

#define RERUN_FOREST_PARTS (ENVIRONMENT_FOREST_PARTS | FOREST_COMMANDS | FOREST_PATHS)

struct rerun;

/* The scope must outlive it. */
struct rerun *rerun_create(const struct scope *scope);
void rerun_destroy(struct rerun *rerun);
DEFINE_AUTO_PTR(struct rerun, rerun_destroy)
#define AUTO_RERUN AUTO_PTR(rerun_destroy)

/*
 * Appends the script for a process, or fails if its command is not known. The script holds the
 * command line as db_cmdline gives it, and no pid or time. It may be pasted into a shell, which it
 * leaves as it was.
 */
struct error *rerun_script(struct rerun *rerun, uint32_t process_id, struct text *out);
