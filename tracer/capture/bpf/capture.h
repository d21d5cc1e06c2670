/*
 * The bpf capture: programs in the kernel that report the forks, execs, renames and exits of the
 * followed processes and their descendants, without stopping them.
 */
#pragma once

#include "base/error.h"
#include "tracer/events/inbox.h"

struct bpf_capture;

/* What to report. */
struct bpf_config {
	struct inbox *inbox; /* must outlive the capture */
	bool describe; /* forks, execs and exits; false if another capture does that */
	bool files; /* opens, renames, links and deletes */
	bool wakes; /* an EVENT_RESUME when a blocked thread becomes runnable */
	bool origins; /* EVENT_ORIGIN, which takes reading the memory of make and bash */
};

/* Loads the programs. It prints nothing, and fails at once for a user who may not load them. */
struct error *bpf_capture_create(const struct bpf_config *config, struct bpf_capture **capture);
void bpf_capture_destroy(struct bpf_capture *capture);

/* After the last drain: posts the losses that are still untold. */
void bpf_capture_finish(struct bpf_capture *capture);

/*
 * Follows a process, with all its threads and every descendant that it forks from now on. Nothing
 * is posted about its past. To follow a process twice does no harm.
 */
struct error *bpf_capture_follow(struct bpf_capture *capture, pid_t pid);

/* The process is about to exec the command, and is not to be sampled before that. */
void bpf_capture_await_exec(struct bpf_capture *capture, pid_t pid);

/*
 * For perf events that watch whole CPUs: a program that keeps the samples of followed processes,
 * and a test that does the same for other events. The test must be given those in time order.
 */
int bpf_capture_sample_filter(const struct bpf_capture *capture);
bool bpf_capture_admits(struct bpf_capture *capture, const struct event *event);

/* Polls readable when the ring is filling up or holds something urgent, rather than for each event.
 */
int bpf_capture_fd(const struct bpf_capture *capture);

/*
 * Posts what is in the ring. Events carry the time at which they happened, which may be some
 * microseconds before they can be drained. One thread at a time may drain. Returns whether there
 * was anything.
 */
bool bpf_capture_drain(struct bpf_capture *capture);

/* Has the next record make the descriptor readable. Returns false if one has come already. */
bool bpf_capture_wake_on_next(struct bpf_capture *capture);
