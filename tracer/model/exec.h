/* What one exec started: a program and its command line. A forked child shares its parent's. */
#pragma once

#include "toolchain/toolchain.h"
#include "tracer/model/environment.h"

struct exec {
	unsigned int references;
	uint32_t id;
	unsigned int revision; /* rises whenever one of its strings changes */
	int64_t start_ns;
	int64_t cpu_before_ns; /* what the process had used when this began */

	/* False while only perf has seen it, which gives just a short name and `exe`. */
	bool described;
	bool found_running; /* as in struct event_exec, and so is read_ns */
	int64_t read_ns;
	bool origins_follow; /* likewise */
	char *tool, *exe, *cwd;
	char *argv_raw;
	size_t argv_size;
	char *resolved_raw, *variables_raw, *response_files_raw; /* as in struct event_exec */
	size_t resolved_size, variables_size, response_files_size;
	struct environment environment;
	struct step_paths paths;
};

/* `short_name` is the kernel's, of at most 15 bytes, or NULL. */
struct exec *exec_create(uint32_t id, int64_t start_ns, int64_t cpu_before_ns,
			 const char *short_name);

/* Both accept NULL. */
struct exec *exec_share(struct exec *exec);
void exec_release(struct exec *exec);

/* Takes the first file that an exec maps as its program, unless that is known. */
void exec_note_mapping(struct exec *exec, const char *path);

/* With its response files expanded. It points into the exec. */
struct invocation exec_invocation(const struct exec *exec);

/* `previous` is what the process ran before, or NULL. */
void exec_describe(struct exec *exec, const struct event_exec *told, const struct exec *previous);
