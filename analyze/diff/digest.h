/* What changed beyond noise, in the user's own words, as one list. */
#pragma once

#include "analyze/diff/changes.h"

/* The kinds of row that a digest is made from, for diff.kinds. */
#define DIGEST_KINDS \
	(1u << DIFF_BY_TOOL | 1u << DIFF_BY_TARGET | 1u << DIFF_BY_SOURCE | 1u << DIFF_BY_CODE)

/* Rows overlap: the cost of a header is also in its files, their target and the compiler. */
struct digest_row {
	const char *kind; /* header, template, function, flag, variable, target, file or tool */
	const char *name;
	const char *detail; /* such as "added" or "in 40 steps"; or NULL */
	int64_t old, new;
	uint32_t process_id; /* of a file's step in the new run, or 0 */
	/* A flag or variable most of whose steps did not grow, such as -DCOMMIT=1a2b. */
	bool is_bystander;
};

/* The text lasts as long as the diff. A zeroed one is empty. */
struct digest {
	VEC(struct digest_row) rows; /* the greatest difference first, up or down */
	bool in_ns; /* or else in events */
};

/* Call digest_deinit even after an error. */
struct error *digest_collect(struct diff *diff, struct digest *digest);

static inline void digest_deinit(struct digest *digest)
{
	vec_deinit(&digest->rows);
}
#define AUTO_DIGEST AUTO(digest_deinit)

/* Columns: old_ns, new_ns and delta_ns (or _events), kind, name, detail and process_id. */
struct table *digest_table(const struct digest *digest);
