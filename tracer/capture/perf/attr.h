/* What we ask of perf_event_open, and what its refusals mean. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "tracer/capture/perf/catalog.h"
#include "tracer/capture/perf/cpus.h"
#include "tracer/capture/perf/record.h"

/* The thread of an event that watches whatever runs on its CPU. */
#define EVERY_THREAD (-1)

/* What the kernel grants this user. */
struct perf_rights {
	bool kernel; /* to see into the kernel */
	bool every_thread; /* to watch EVERY_THREAD */
	bool lost_totals; /* PERF_FORMAT_LOST, since Linux 6.0 */
	bool inherited_reads; /* PERF_SAMPLE_READ in an inherited event, since Linux 6.12 */
};

/* Finds out by trial. Fails, with a remedy, if there is no perf at all. */
struct error *perf_rights_find(struct perf_rights *rights);

bool perf_cpu_exists(struct perf_rights rights, const struct cpu *cpu);

/* `hz`, or the kernel's limit, which it lowers by itself when its interrupts are slow. */
int perf_allowed_hz(int hz);

/* Fails, with a remedy, if the machine cannot count this, or cannot sample it at `hz` if not 0. */
struct error *perf_kind_try(const struct perf_kind *kind, struct perf_rights rights, int hz,
			    const struct cpu *cpu);

/* An event that does nothing. */
struct perf_event_attr perf_attr_idle(void);

/* An event that does nothing but own a ring, which wakes its reader at `wakeup_bytes`. */
struct perf_event_attr perf_attr_ring(size_t wakeup_bytes);

/* Events that descendants inherit. */
struct perf_event_attr perf_attr_tasks(struct perf_rights rights);
struct perf_event_attr perf_attr_samples(const struct perf_kind *kind, struct perf_rights rights,
					 int hz, size_t stack_bytes);
struct perf_event_attr perf_attr_waits(struct perf_rights rights, size_t stack_bytes);
struct perf_event_attr perf_attr_counter(const struct perf_kind *kind, struct perf_rights rights);

/* The same event for EVERY_THREAD. It starts disabled. */
struct perf_event_attr perf_attr_for_every_thread(struct perf_event_attr attr);

/* How the records of the event are to be decoded. */
struct record_format perf_attr_format(const struct perf_event_attr *attr);

/* Returns a descriptor, or -1 with errno set. Thread 0 is the caller. */
int perf_attr_open(struct perf_event_attr attr, pid_t tid, const struct cpu *cpu);
