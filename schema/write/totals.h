/* The running totals of samples by tool, leaf function and stack end. A zeroed one is empty. */
#pragma once

#include "base/dict.h"
#include "schema/rows.h"

typedef VEC(struct sample_total_row) total_vec;

struct total_list {
	total_vec rows;
	struct map numbers; /* a row's key -> its place in `rows`, counted from 1 */
};

struct totals {
	struct total_list changes; /* what is to be added to the stored totals */
	/*
	 * What was counted under the first name of a frame that may be renamed. In these rows
	 * function_id holds the frame's id.
	 */
	struct total_list renamable;
	struct map first_functions; /* such a frame -> the function that it had at first */
};

void totals_deinit(struct totals *totals);

/* Counts a sample, whose leaf is `frame_id`. */
void totals_add(struct totals *totals, struct sample_total_row sample, uint32_t frame_id);

/* Says that the frame may be given another function later. */
void totals_expect_rename(struct totals *totals, uint32_t frame_id, uint32_t function_id);

/* Moves the samples of the frames that were renamed. The array has each frame's function now. */
void totals_follow_renames(struct totals *totals, const uint32_t *function_of_frame);

/* Call it once `changes` has been stored. */
void totals_clear_changes(struct totals *totals);
