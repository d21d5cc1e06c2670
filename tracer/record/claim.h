/* Taking over the output path without losing what is there. */
#pragma once

#include "tracer/record/place.h"

struct claim {
	int fd; /* of the new file, which is locked against other recorders while this is open */
	bool kept_recording;
};

/*
 * Creates an empty file of mode 0600 there. A recording that it finds becomes NAME.old. Any
 * other file is refused, unless it is empty or `force` is set.
 */
struct error *claim_place(const struct place *place, bool force, struct claim *claim);

/* Removes the new file, and puts the earlier recording back. */
void claim_give_back(const struct claim *claim, const struct place *place);

/* Whether the place's name still leads to the claimed file. */
bool claim_holds(const struct claim *claim, const struct place *place);
