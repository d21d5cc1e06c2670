/* Telling when to read again a recording that is still being written. */
#pragma once

#include "analyze/browse/costs.h"

/* What changes whenever the recorder writes: the recording, and then its log. */
struct file_marks {
	int64_t modified_ns[2], sizes[2];
};

struct reloader {
	const char *path;
	const struct filter *filter;
	struct file_marks marks; /* from before the latest reading */
	int64_t next_look_ns;
	int64_t began_ns; /* our CPU time at that reading, until it has been drawn; then 0 */
};

/* Reads the recording, the first time too. */
struct error *reloader_read(struct reloader *reloader, struct costs **out);

/* Call it after drawing. Returns how long to wait for a key before reloader_is_due. */
int reloader_wait_ms(struct reloader *reloader);

/* Whether it is time to look, and the files have changed. */
bool reloader_is_due(struct reloader *reloader);
