/* The tables of `stackpulse-analyze code`. */
#pragma once

#include "analyze/code/costs.h"

/* People see the columns that suit `kind`. Programs get the same for every kind. */
struct table *code_table_create(enum frame_kind kind);

/* Adds the dearest rows of a kind; all if `limit` is 0. Returns how many rows the kind has. */
size_t code_table_add_kind(struct table *table, const struct code_costs *costs,
			   enum frame_kind kind, size_t limit);

/*
 * A table of headers with a row for each chain of includes that brings one in, dearest first.
 * `name` is the end of its path, and may be in angle brackets.
 */
struct error *code_chains_table(const struct code_costs *costs, const char *name,
				struct table **out);
