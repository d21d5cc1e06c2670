/* Which processor a run had, so that times from different ones are not compared. */
#pragma once

#include "base/text.h"

/* Appends its name, or nothing if that is not known. */
void cpu_model_describe(struct text *out);
