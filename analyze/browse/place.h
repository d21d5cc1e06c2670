/* Keeping the user's place when the tree is made anew, as when the recording has grown. */
#pragma once

#include "analyze/browse/viewport.h"

/*
 * Gives the viewport an outline of these costs, with the same rows open, the same zoom, and the
 * cursor on the same row and line. Where a row is gone, its nearest ancestor takes its place. The
 * old outline's costs must still be open. A viewport with no outline is left as it is.
 */
void place_move(struct viewport *viewport, struct costs *costs);

/* The same for an inverted viewport, which was made from the cursor of `under`. */
void place_move_inverted(struct viewport *viewport, const struct viewport *under);
