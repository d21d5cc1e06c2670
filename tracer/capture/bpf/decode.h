/* Turns the records of the programs in the kernel into events. */
#pragma once

#include "base/map.h"
#include "tracer/capture/tool/tool_context.h"
#include "tracer/events/inbox.h"
#include "tracer/probe/make_verdict.h"

/* Set the first five fields, and zero the rest. */
struct bpf_decoder {
	struct inbox *inbox;
	int64_t clock_offset_ns; /* added to each time: see procfs_clock_offset_ns */
	bool wakes_only; /* another capture reports all else */
	uid_t uid; /* the recorder's */
	bool has_origins; /* the programs for them are loaded */
	/* What later records need of earlier ones, by record_header.process. */
	struct map processes;
	struct tool_context tool_context;
	struct make_verdicts verdicts;
};

void bpf_decoder_deinit(struct bpf_decoder *decoder);

/* Takes the records of records.h in the order of the ring. Any of them may have been lost. */
void bpf_decode(struct bpf_decoder *decoder, const void *record, size_t size);
