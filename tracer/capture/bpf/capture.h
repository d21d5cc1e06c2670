/*
 * The bpf capture: programs in the kernel that report the forks, execs, renames and exits of the
 * followed processes and their descendants, without stopping them.
 */
#pragma once

#include "base/error.h"
#include "tracer/events/inbox.h"

struct bpf_capture;

/*
 * Loads the programs, which report opens, renames and deletes too if `files`. It prints nothing,
 * and fails at once for a user who may not load them. The inbox must outlive the capture.
 */
struct error *bpf_capture_create(struct inbox *inbox, bool files, struct bpf_capture **capture);

/* It may post a last count of losses. */
void bpf_capture_destroy(struct bpf_capture *capture);

/*
 * Follows a process, with all its threads and every descendant that it forks from now on. Nothing
 * is posted about its past. To follow a process twice does no harm.
 */
struct error *bpf_capture_follow(struct bpf_capture *capture, pid_t pid);

/* Polls readable when the ring is filling up, rather than for each event. */
int bpf_capture_fd(const struct bpf_capture *capture);

/*
 * Posts what is in the ring. Events carry the time at which they happened, which may be some
 * microseconds before they can be drained. One thread at a time may drain.
 */
void bpf_capture_drain(struct bpf_capture *capture);
