/*
 * The recording's file. It grows in place, uncompressed, so that it can be read meanwhile and
 * survives a killed recorder. It is there at the end even if the build deletes it, and if its
 * path can no longer be used, an error says where it is instead.
 */
#pragma once

#include "schema/write/writer.h"

struct output;

struct error *output_create(const char *path, bool force, struct output **out);

struct writer *output_writer(const struct output *output);

/*
 * Call it after the last commit. Leaves one file, compressed if its name ends in .zst. After a
 * `failed` commit it takes no more space for that, and leaves what there is.
 */
struct error *output_finish(struct output *output, bool failed);

/* If the output was not finished, it is removed and the earlier recording is put back. */
void output_destroy(struct output *output);
DEFINE_AUTO_PTR(struct output, output_destroy)
