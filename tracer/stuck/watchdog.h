/* stackpulse-run --stuck-after: a thread that says who is stuck when the tree stands still. */
#pragma once

#include "base/secrets/options.h"
#include "tracer/capture/ptrace/tracing.h"
#include "tracer/events/inbox.h"
#include "tracer/module/modules.h"
#include "tracer/workload/workload.h"

/* All that it points to must outlive the watchdog. */
struct watchdog_config {
	struct workload *workload;
	struct tracing *tracing; /* may be NULL */
	int64_t after_ns; /* how long nothing must move */
	struct inbox *inbox;
	const struct symbol_options *symbols;
	bool no_probes; /* leave out the stacks of scripts */
	const struct redaction *redaction; /* its patterns are masked in what is printed; or NULL */
};

struct watchdog;

/* Call it just before workload_release, and destroy the watchdog after workload_wait. */
struct error *watchdog_create(const struct watchdog_config *config, struct watchdog **out);
void watchdog_destroy(struct watchdog *watchdog);
DEFINE_AUTO_PTR(struct watchdog, watchdog_destroy)

/* Prints a diagnosis to standard error. That is often a CI job's log, so secrets are masked. */
void diagnosis_print(const char *text, const struct redaction *redaction);
