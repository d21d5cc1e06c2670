/*
 * What the writer does about secrets, to each row before it is stored. Either it masks them, or it
 * keeps the row exact and notes in the table value_to_mask which of the known values the recording
 * now holds. A reader can then mask those, although the environment that they came from is gone.
 */
#pragma once

#include "base/secrets/secrets.h"
#include "schema/write/store.h"

struct masker;

/* Takes `secrets` over, and borrows the store. */
struct masker *masker_create(struct store *store, struct secrets *secrets, bool masks);
void masker_destroy(struct masker *masker);

/* In place of store_put. */
void masker_put(struct masker *masker, enum store_table table, const struct cell *cells,
		size_t count);

/*
 * After the last commit: masks the earlier rows that hold a value which was only later seen to be a
 * secret. Returns false if that could not be done.
 */
bool masker_finish(struct masker *masker);
