/* The facts of a recording, gathered by the file that they are about. */
#pragma once

#include "base/dict.h"
#include "schema/read/facts.h"

/* Paths are interned in `accounts.paths`, so equal paths are equal pointers. */
struct input {
	const char *path;
	enum fact_kind kind; /* FACT_NEWER, FACT_ABSENT or FACT_ALSO_MADE */
	int64_t modified_ns;
};

/* What one process found out about one output. */
struct account {
	const char *path;
	unsigned int kinds; /* a bit for each enum fact_kind */
	int64_t old_ns, old_hash, new_hash; /* any may be UNKNOWN */
	VEC(struct input) inputs;
	uint32_t next; /* the index of the same process's next account, or 0 */
};

/* What a file held at one date. */
struct version {
	int64_t modified_ns, hash;
	int64_t previous_hash; /* of the version that was seen before it */
};

struct accounts {
	struct dict paths;
	VEC(struct account) list; /* entry 0 is none */
	struct map by_output; /* from a process and a path's index */
	struct map first_of_process;
	VEC(struct version) versions; /* entry 0 is none */
	struct map last_versions; /* by a path's index */
	struct map dated_versions; /* by a hash of that index and of the version's date */
	struct map first_dates; /* the same with its hash: the first date that those bytes had */
	bool has_old_objects; /* an input was compiled before the recording began */
};

/* Call accounts_deinit even after an error. */
struct error *accounts_read(struct db *db, struct accounts *out);
void accounts_deinit(struct accounts *accounts);

/* NULL if there is none. */
const struct account *accounts_find(const struct accounts *accounts, uint32_t process_id,
				    const char *path);
const struct account *accounts_first(const struct accounts *accounts, uint32_t process_id);
const struct account *accounts_next(const struct accounts *accounts, const struct account *account);

/* The hash of what a file last held, or UNKNOWN. The path need not be interned. */
int64_t accounts_hash(const struct accounts *accounts, const char *path);

/* The version of the file that had this date. Its figures are UNKNOWN if none was seen. */
struct version accounts_version(const struct accounts *accounts, const char *path,
				int64_t modified_ns);

/* Whether an input is known to have had the same bytes at an earlier time. */
bool accounts_held_same_bytes(const struct accounts *accounts, const struct input *input,
			      int64_t then_ns);

static inline bool account_has(const struct account *account, enum fact_kind kind)
{
	return account && account->kinds & 1u << kind;
}
