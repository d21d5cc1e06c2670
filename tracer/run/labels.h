/* The labels of a run: those of --label, and what the variables of a CI system say. */
#pragma once

#include "base/dict.h"
#include "schema/write/writer.h"

/*
 * `labels` maps each name to its value, which is borrowed. A name that is given again takes the new
 * value, and an empty value leaves the label out.
 */
struct error *labels_parse(struct dict *labels, const char *assignment);

/* Adds commit, branch and job from the environment, where they were not given. */
void labels_add_from_ci(struct dict *labels);

void labels_store(const struct dict *labels, struct writer *writer);
