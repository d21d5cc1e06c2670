/* The words for what a thread waited for, which the recorder and the reports share. */
#pragma once

#include "base/text.h"
#include "schema/rows.h"

/* How the diagnosis that is stored at SIGTERM begins. */
#define LAST_LOOK_OPENING "SIGTERM came after "

/* In the table of processes of a stored diagnosis, this begins the row of a culprit. */
#define CULPRIT_MARK ">"

struct cause {
	enum cause_kind kind;
	const char *object; /* a file, an address or a process; or NULL */
	/* The process that has the lock or the other end; 0 and NULL if it is not known. */
	uint32_t holder_pid;
	const char *holder_name;
};

/* As the view wait_causes names it. */
const char *cause_kind_name(enum cause_kind kind);

/* "cargo (412)", to be freed. The name may be NULL. */
char *cause_name_process(const char *name, uint32_t pid);

/* Whether the object is no file or address, but the process at the other end. */
bool cause_object_is_holder(const struct cause *cause);

/* Appends words such as "a lock on /src/Cargo.lock, held by cargo (412)". They are not escaped. */
void cause_describe(struct text *out, const struct cause *cause);
