/* From a probe's readings to the rows of code samples. */
#pragma once

#include "tracer/record/rows.h"

/* Takes an EVENT_READING. It may come after its process has ended. */
void store_reading(struct rows *rows, const struct model *model, const struct event *event);
