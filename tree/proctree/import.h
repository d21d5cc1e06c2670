/* Turning a proctree log into a recording in memory, so that one set of reports serves both. */
#pragma once

#include "base/text.h"
#include "base/units.h"
#include "schema/read/db.h"
#include "tree/proctree/log.h"

/* run.capture of such a recording. */
#define PROCTREE_CAPTURE "proctree"

#define PROCTREE_MAX_BYTES GIB

/*
 * Reads the file if it is a log, and leaves `text` empty if it is anything else, or cannot be
 * opened. "-" is standard input.
 */
struct error *proctree_read(const char *path, struct text *text);

struct error *proctree_import(const char *name, const struct proctree_log *log, struct db **out);
