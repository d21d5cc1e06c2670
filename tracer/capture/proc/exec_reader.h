/*
 * The proc capture: when perf reports an exec, it reads the command line from procfs. That stops
 * nothing, and so loses the race with a short process. It also follows what ptrace has let go.
 */
#pragma once

#include "tracer/events/inbox.h"

struct exec_reader;

/* It follows every process that perf reports if `all`, and else only those that it adopts. */
struct exec_reader *exec_reader_create(struct inbox *inbox, bool all);
void exec_reader_destroy(struct exec_reader *exec_reader);

/* Says what a process is about to exec, in case it is too quick to be read. */
void exec_reader_expect(struct exec_reader *exec_reader, pid_t pid, const struct event_exec *exec);

/*
 * Follows the process and its new descendants from now on. If it `restarts`, its next exec is the
 * recorder's doing and is hidden. Unlike the rest, this may be called from any thread.
 */
void exec_reader_adopt(struct exec_reader *exec_reader, pid_t pid, bool restarts);

/* Whether any process that it adopted, or a descendant of one, is still alive. */
bool exec_reader_has_adopted(struct exec_reader *exec_reader);

/* Takes perf's task records in time order. Returns false for one that is to be dropped. */
bool exec_reader_see(struct exec_reader *exec_reader, const struct event *event);

/*
 * Call it when every record up to `seen_until_ns` has been seen. Posts the readings that those
 * records confirm, and makes new ones. Returns the time of the oldest exec that is still open, in
 * which case it must soon be called again, or else INT64_MAX.
 */
int64_t exec_reader_step(struct exec_reader *exec_reader, int64_t seen_until_ns);
