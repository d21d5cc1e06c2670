/* Telling the user that a recording lacks something, before any report on it. */
#pragma once

#include "schema/read/db.h"

/* Notes on standard error that it is unfinished, was interrupted or lost records. */
void note_recording_gaps(const struct db *db);
