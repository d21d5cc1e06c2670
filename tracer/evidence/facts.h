/* Facts about files on their way to the recording, packed one after another. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"
#include "schema/facts.h"
#include "tracer/procfs/workload_file.h"

/* As struct fact_row, but with absolute paths, and with times in nanoseconds since 1970. */
struct fact {
	enum fact_kind kind;
	const char *output, *input; /* either may be NULL */
	int64_t modified_ns, hash;
	int64_t changed_ns; /* the ctime of the file, or of a missing one's directory; not stored */
};

/* A fact that has no figures. */
static inline struct fact fact_about(enum fact_kind kind, const char *output, const char *input)
{
	return (struct fact){ kind, output, input, UNKNOWN, UNKNOWN, UNKNOWN };
}

void facts_add(struct text *facts, struct fact fact);

/* Takes the next one, whose paths point into the bytes. Returns false at the end. */
bool facts_next(struct cursor *facts, struct fact *fact);

/* What an event tells of a process's files. */
struct posted_facts {
	struct process_rights rights;
	const char *log_directory,
		*log; /* of a ninja: where its logs are, and the old .ninja_log */
	struct cursor facts;
};

/* Begins the bytes of an event. facts_add then adds to them. Both strings may be "". */
void facts_begin(struct text *bytes, const struct process_rights *rights, const char *log_directory,
		 const char *log);

struct posted_facts facts_unpack(const void *bytes, size_t size);
