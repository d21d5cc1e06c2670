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

/* The config must outlive the drain, and may be filled in until drain_start. */
struct error *drain_create(const struct drain_config *config, struct drain **out);
struct error *drain_start(struct drain *drain);

/*
 * While no task starts or ends, their records are read less often. BPF wakes the reader when one
 * does, and under ptrace the tracer must, by this call. It is cheap, and for any thread.
 */
void drain_expect_tasks(struct drain *drain);

/* Stops the threads, and posts what the rings and the counters still hold. */
void drain_stop(struct drain *drain);
void drain_destroy(struct drain *drain);

/* An event_visitor that posts to the inbox. */
void drain_post(void *inbox, struct event *event);
