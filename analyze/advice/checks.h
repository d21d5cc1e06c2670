/* The checks behind the advice, one for each kind, and what they share. */
#pragma once

#include "analyze/advice/advice.h"
#include "analyze/load/limits.h"
#include "base/units.h"

struct review {
	const struct graph *graph;
	const struct steps *steps;
	const struct forest *forest;
	int64_t budget_bytes; /* may be UNKNOWN */
	/*
	 * A replay with nothing changed. Checks measure against it rather than the recording, so
	 * that other work on the machine neither causes nor hides a finding.
	 */
	const struct timing *baseline;
	int64_t baseline_ns;
	u32_vec chain; /* the baseline's critical path */
	bool order_found; /* `needless-order` has a finding, which `serial` would repeat */
	const char *kind; /* of the check that is running */
	struct advice *advice;
};

/* Takes over the finding's text, and fills in its kind. */
void review_add(struct review *review, struct finding finding);

/* Whether a gain is at least that part of the build, and long enough to notice. */
bool review_matters(const struct review *review, double gain_ns, double share);

/* The wall time that goes with some CPU time, at the build's average parallelism. */
int64_t review_wall_ns(const struct review *review, double cpu_ns);

/* What ends an estimate that assumes independent jobs: "", or a warning that they may not be. */
const char *review_caveat(const struct review *review);

/* "FILE:LINE" of what started the process or its nearest ancestor, to be freed; or NULL. */
char *review_origin(const struct review *review, uint32_t process_id);

/* A command of stackpulse's own, with the recording's path added. The caller frees it. */
PRINTF_LIKE(2, 3) char *review_command(const struct review *review, const char *format, ...);

/* A quoted command in a form that has no newline or tab. The caller frees it. */
char *command_on_one_line(const char *command);

struct error *check_failed(struct review *review);
struct error *check_stuck(struct review *review);
struct error *check_memory(struct review *review);
struct error *check_throttled(struct review *review);
struct error *check_serial(struct review *review);
struct error *check_recursion(struct review *review);
struct error *check_needless_order(struct review *review);
struct error *check_cache(struct review *review);
struct error *check_long_pole(struct review *review);
struct error *check_oversubscribed(struct review *review);
struct error *check_rebuild(struct review *review);
struct error *check_shell_call(struct review *review);
struct error *check_repeated(struct review *review);
struct error *check_spawn_storm(struct review *review);
struct error *check_idle(struct review *review);
