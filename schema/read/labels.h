/* The labels of a run. */
#pragma once

#include "base/vec.h"
#include "schema/read/db.h"

struct label {
	char *name, *value;
};

typedef VEC(struct label) label_vec;

/* Adds them in the order in which they were stored. Call labels_deinit even after an error. */
struct error *labels_load(struct db *db, label_vec *labels);

void labels_deinit(label_vec *labels);
#define AUTO_LABELS AUTO(labels_deinit)
