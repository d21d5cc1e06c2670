/* The flat profile: weight by function, module or line, as the leaf and anywhere on the stack. */
#pragma once

#include "base/table.h"
#include "tree/weights.h"

enum flat_key { FLAT_FUNCTION, FLAT_MODULE, FLAT_LINE };

struct flat_row {
	uint32_t frame_id; /* some frame with this row's function, module or line */
	int64_t samples; /* as the leaf */
	int64_t self, total; /* recursion counts once */
};

typedef VEC(struct flat_row) flat_rows;

/* Fills `rows`, with the greatest self weight first. */
void flat_profile(const struct scope *scope, const struct weights *weights, enum flat_key key,
		  flat_rows *rows);

/* The same as the table that `profile` prints. */
struct table *flat_table(const struct scope *scope, const struct weights *weights,
			 enum flat_key key);

/* That table for rows which the caller has put in another order. */
struct table *flat_rows_table(const struct scope *scope, const struct weights *weights,
			      enum flat_key key, const flat_rows *rows);

/* Adds the columns self, self_percent, total and total_percent; and fills them. */
void flat_add_weight_columns(struct table *table, const struct weights *weights);
void flat_add_weights(struct table *table, const struct weights *weights, int64_t self,
		      int64_t total);

/* Adds a module's path for programs and its file name for people; and fills both. */
void flat_add_module_columns(struct table *table);
void flat_add_module(struct table *table, const char *path);
