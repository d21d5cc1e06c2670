/* The layout of the perf records that we ask for, and their translation into events. */
#pragma once

#include <linux/perf_event.h>

#include "tracer/events/event.h"

/* Every event has sample_id_all and these fields, so every record says whose it is and when. */
#define RECORD_ID_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define RECORD_SAMPLE_FIELDS                                                                     \
	(RECORD_ID_FIELDS | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | \
	 PERF_SAMPLE_STACK_USER)
#define RECORD_COUNT_FORMAT (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* The kind of the EVENT_NOTE that stands for a THROTTLE record. */
#define NOTE_THROTTLED "throttled"

/* What a record does not say of itself. */
struct record_format {
	size_t read_words; /* the size of a sample's PERF_SAMPLE_READ field */
	int64_t clock_offset_ns; /* added to each time: see procfs_clock_offset_ns */
};

enum record_result { RECORD_EVENT, RECORD_IGNORED, RECORD_DAMAGED };

/*
 * The event points into the record, which must be aligned to 8 bytes. What only the ring tells is
 * left to the caller: a counter has no name, and every sample is an EVENT_SAMPLE.
 */
enum record_result record_decode(const void *record, size_t size, struct record_format format,
				 struct event *event);
