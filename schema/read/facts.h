/* Reading the evidence of why steps ran. */
#pragma once

#include "base/vec.h"
#include "schema/facts.h"
#include "schema/read/db.h"

typedef VEC(struct fact_row) fact_row_vec;

/*
 * Adds all rows to a list, which the caller frees even after an error. Each kind is valid, but
 * check an id before using it as an index.
 */
struct error *facts_load(struct db *db, fact_row_vec *rows);

/* Whether any step found its output there already. It is much quicker than loading the rows. */
struct error *facts_show_old_outputs(struct db *db, bool *found);
