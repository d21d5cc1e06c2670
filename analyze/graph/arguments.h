/* The exact arguments of a process, read from the recording when they are needed. */
#pragma once

#include "schema/db.h"

/* Each argument ends with a NUL, or the last with one just after the bytes: see argv_for_each. */
struct arguments {
	const char *bytes;
	size_t size;
};

/* The query for arguments_of, whose failures it collects. */
struct query arguments_query(struct db *db);

/* Empty if they are not known. They last until the next call with that query. */
struct arguments arguments_of(struct query *query, uint32_t command_id);
