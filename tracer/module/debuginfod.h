/* Fetching debug files in the background with elfutils' client, loaded only when it is asked for.
 */
#pragma once

#include "base/error.h"

/* Fails if no server is named or the client is not installed. */
struct error *debuginfod_check(void);

struct download;

/*
 * Starts to fetch a debug file, and then the dwz file that it names. It waits for a moment, which
 * is enough for a file in the client's cache or on a server nearby.
 */
struct download *download_start(const char *build_id);

/* Returns whether the download has ended by that time on CLOCK_MONOTONIC. 0 does not wait. */
bool download_wait(struct download *download, int64_t deadline_ns);

/* After it has ended: the file in the client's cache, or NULL if no server has it. */
const char *download_path(const struct download *download);

/* The download goes on until the program ends, to fill the cache. Accepts NULL. */
void download_release(struct download *download);
DEFINE_AUTO_PTR(struct download, download_release)
