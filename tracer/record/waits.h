/*
 * Keeps track of what idle processes wait for, and stores each wait as a row of wait_causes. The
 * poller drives it. A process that is using a CPU, or has not run since the last look, costs
 * nothing.
 */
#pragma once

#include "tracer/record/rows.h"
#include "tracer/record/wait_finder.h"

struct waits;

/* Both must outlive it. `read_memory` is as for wait_finder_create. */
struct waits *waits_create(const struct model *model, struct rows *rows, bool read_memory);
void waits_destroy(struct waits *waits);

/* A poll is a call of waits_note_cpu for each live process, and then one of waits_look. */
void waits_note_cpu(struct waits *waits, const struct process *process, int64_t cpu_ns,
		    int64_t now_ns);
void waits_look(struct waits *waits, int64_t now_ns);

/* Looks at once at each live process that is not known to wait, whatever that costs. */
void waits_look_at_all(struct waits *waits, int64_t now_ns);

/* The most telling wait of a process, or NULL. One that has ended keeps its last. */
const struct open_wait *waits_of(const struct waits *waits, const struct process *process);

/* Call these as each is retired. They store its last waits. */
void waits_forget_thread(struct waits *waits, const struct thread *thread);
void waits_forget_process(struct waits *waits, const struct process *process);
