/* The command line of stackpulse-run. */
#pragma once

#include "base/dict.h"
#include "base/secrets/options.h"
#include "tracer/capture/sources.h"
#include "tracer/module/modules.h"
#include "tracer/workload/outcome.h"

/* The recorder could not start, and the command has not run. */

struct run_options {
	char **command; /* NULL when attaching */
	pid_t pid;
	int64_t duration_ns, stuck_after_ns; /* 0 if not given */
	const char *output;
	bool wait_all, force, quiet, no_probes, env;
	struct redaction redaction;
	struct source_options sources;
	struct symbol_options symbols;
	VEC(const char *) debug_dirs;
	struct dict labels; /* see labels.h */
};

/* Exits after --help, --version or a usage error. */
void run_options_parse(struct run_options *options, int argc, char **argv);
void run_options_deinit(struct run_options *options);
