/* The files that a command line seems to read and write. */
#pragma once

#include "base/macros.h"

enum mention {
	MENTION_INPUT, /* any word that may be a path */
	MENTION_OUTPUT,
	MENTION_LIBRARY, /* a file that -lNAME may stand for, in any directory: libNAME.a */
};

/* `path` is as written, so it may be relative. It lasts until the call returns. */
typedef void mention_visitor(void *context, enum mention mention, const char *path);

void command_visit_mentions(const char *tool, const char *argv_raw, size_t size,
			    mention_visitor *visit, void *context);
