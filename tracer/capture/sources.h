/* Choosing a capture and a sampler from what the machine allows, and running them. */
#pragma once

#include "tracer/capture/perf/perf.h"
#include "tracer/capture/ptrace/tracing.h"

/* In the order of preference. */
enum capture { CAPTURE_AUTO, CAPTURE_BPF, CAPTURE_PTRACE, CAPTURE_PROC, CAPTURE_COUNT };
enum sampler { SAMPLER_AUTO, SAMPLER_PERF, SAMPLER_PTRACE, SAMPLER_NONE, SAMPLER_COUNT };

extern const char *const capture_names[CAPTURE_COUNT];
extern const char *const sampler_names[SAMPLER_COUNT];

#define PERF_DEFAULT_HZ 999

struct source_options {
	enum capture capture;
	enum sampler sampler;
	const struct perf_kind *event; /* NULL for the CPU clock */
	int hz; /* 0 for the sampler's default */
	size_t stack_bytes;
	VEC(const struct perf_kind *) counters;
	bool files, off_cpu;
	bool no_origins; /* read the memory of no parent at a fork */
};

/* What came of the options. */
struct source_choice {
	enum capture capture;
	enum sampler sampler;
	const char *event; /* NULL without a sampler */
	int hz;
	bool kernel_sampled;
	int64_t start_ns; /* when it attached, or 0 */
	struct file_pins *pins; /* NULL if no stacks are taken */
	struct tracing *tracing; /* NULL without ptrace; the caller has it begin and stop */

	/* Each is a line for the user, or NULL. */
	char *shortfall; /* what the recording will lack, and how to get it */
	char *why_not_bpf; /* if it was tried in vain */
};

struct sources;

/*
 * Sets everything up for a process that is not yet released. `command` is what it will exec, or
 * NULL if it was attached to. The options and the inbox must outlive the sources.
 */
struct error *sources_create(const struct source_options *options, pid_t root,
			     const struct event_exec *command, struct inbox *inbox,
			     struct sources **out);
const struct source_choice *sources_choice(const struct sources *sources);

/* Posts the last events. Call it once nothing is traced. */
void sources_stop(struct sources *sources);

void sources_destroy(struct sources *sources);
DEFINE_AUTO_PTR(struct sources, sources_destroy)
