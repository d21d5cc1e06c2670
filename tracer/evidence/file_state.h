/*
 * Looking at the files of a build, with no more rights than its processes have. Each function waits
 * as long as the file system does, and finds nothing for a process that has another root. Rights
 * that are not known count as in workload_file_open.
 */
#pragma once

#include "tracer/evidence/facts.h"

/* A larger file is not hashed. Nor is an empty one, whose date is all that it has to say. */
#define MAX_HASHED_BYTES (4 * MIB)

enum presence { PRESENCE_UNKNOWN, PRESENCE_MISSING, PRESENCE_FILE, PRESENCE_DIRECTORY };

/* Times are nanoseconds since 1970. Any figure may be UNKNOWN. */
struct file_state {
	enum presence presence;
	int64_t modified_ns;
	int64_t changed_ns; /* its ctime, which no program can set */
	int64_t size, hash;
};

static inline bool file_exists(const struct file_state *state)
{
	return state->presence >= PRESENCE_FILE;
}

/* As process_rights_read, but at half the cost where the recorder has no privileges to lend. */
struct process_rights file_state_rights(pid_t pid);

/* Follows symbolic links, as make and ninja do. It leaves the hash unknown. */
struct file_state file_state_read(const struct process_rights *rights, const char *path);

/* Fills in the hash, unless the file has changed since `state` was read. */
void file_state_hash(const struct process_rights *rights, const char *path,
		     struct file_state *state);

/* Adds a FACT_EXISTED or a FACT_MISSING about `output`, from the state of the file at `path`. */
void file_state_add_fact(const struct process_rights *rights, const char *path,
			 const struct file_state *state, const char *output, struct text *facts);

/* Replaces `out` by the first `limit` bytes of a regular file, or returns false. */
bool file_read(const struct process_rights *rights, const char *path, size_t limit,
	       struct text *out);

/* Adds the name of each entry of a directory, but for "." and "..", until there are `limit`. */
bool directory_list(const struct process_rights *rights, const char *path, size_t limit,
		    string_vec *names);
