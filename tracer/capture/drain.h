/*
 * The threads that empty the kernel's rings into the inbox. One does nothing but copy stacks,
 * whose rings fill in milliseconds. The other reads the rest, and may wait for the file system.
 */
#pragma once

#include "tracer/capture/bpf/capture.h"
#include "tracer/capture/perf/perf.h"
#include "tracer/capture/proc/exec_reader.h"

/* All but the inbox may be NULL; the exec reader must come with perf. */
struct drain_config {
	struct inbox *inbox;
	struct perf *perf;
	struct bpf_capture *bpf;
	struct exec_reader *exec_reader;
	struct file_pins *pins; /* without them, mappings are not pinned */
};

struct drain;

struct error *drain_create(const struct drain_config *config, struct drain **out);

/* Stops the threads, and posts what the rings and the counters still hold. */
void drain_destroy(struct drain *drain);

/* An event_visitor that posts to the inbox. */
void drain_post(void *inbox, struct event *event);
