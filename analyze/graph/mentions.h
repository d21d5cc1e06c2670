/* The files that a command line seems to read and write. */
#pragma once

#include "analyze/graph/arguments.h"

enum mention {
	MENTION_INPUT, /* any word that may be a path */
	MENTION_OUTPUT,
	MENTION_LIBRARY, /* the NAME of -lNAME */
};

/* `path` is as written, so it may be relative. It lasts until the call returns. */
typedef void mention_visitor(void *context, enum mention mention, const char *path);

void mentions_visit(const char *tool, struct arguments arguments, mention_visitor *visit,
		    void *context);
