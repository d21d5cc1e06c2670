/* What the tracer is asked to do. All that it points to must last until tracing_stop returns. */
#pragma once

#include "base/units.h"
#include "tracer/events/inbox.h"

/* Each sample stops a thread, so the rate is lower than perf's. */
#define PTRACE_DEFAULT_HZ 199

/* The tracer's unit of patience. Unlike the clock, ticks stand still while the recorder does. */
#define TRACER_TICK_NS (50 * NS_PER_MS)

struct file_pins;

struct ptrace_config {
	pid_t root;
	bool attaching; /* the root is already running, rather than held before its exec */
	struct inbox *inbox;
	struct file_pins *pins; /* for mappings; needed if sample_hz is set */
	bool describe; /* post forks, execs and exits; false if another capture does */
	bool origins; /* post EVENT_ORIGIN too, which takes reading the memory of parents */
	bool perf_running; /* perf posts mappings and thread names, so the tracer need not */
	bool files; /* post EVENT_FILE, at the price of two stops in every system call */
	int sample_hz; /* 0 for no samples; their weight is nanoseconds of CPU */
	size_t stack_bytes;

	/*
	 * Called on the tracer's thread, if `describe` is set, for a process that must run
	 * untraced. Its EVENT_EXEC and EVENT_PARTIAL have been posted, and the tracer posts nothing
	 * more of it or of its new descendants. If it `restarts`, it is about to exec the same
	 * program again to regain its privileges. May be NULL.
	 */
	void (*on_step_aside)(void *context, pid_t pid, bool restarts);

	/* Called on that thread for each new task before it runs, and for each end. May be NULL. */
	void (*on_birth)(void *context, pid_t pid, pid_t tid);
	void (*on_death)(void *context, pid_t pid, pid_t tid);
	void *context;
};
