/* The recorder's side of site.h: reading sites from a process, and turning them into events. */
#pragma once

#include "tracer/probe/make_verdict.h"
#include "tracer/probe/origin/site.h"
#include "tracer/probe/probe.h"

struct site_reader {
	struct memory *memory;
	struct site_numbers numbers;
	struct text strings;
};

extern const char *const site_symbol_names[SITE_SYMBOL_COUNT];

static inline void site_reader_deinit(struct site_reader *reader)
{
	vec_deinit(&reader->strings);
}

#define AUTO_SITE_READER AUTO(site_reader_deinit)

/* Whether an element of BASH_SOURCE is a file, and not where else a function came from. */
static inline bool bash_names_file(const char *source)
{
	return *source && strcmp(source, "environment") && strcmp(source, "main");
}

/* A process of make or bash. It is a plain value. */
struct site_process {
	pid_t pid;
	struct inbox *inbox;
	struct site_program program;
	bool has_our_user;
	bool has_our_pids; /* it is in the recorder's pid namespace */
};

/*
 * Finds the symbols and the layout. The program's tool is left SITE_NO_TOOL if it only has the name
 * of the tool, or if its release is not known. The latter is also an error.
 */
struct error *site_open(const struct probed_process *process, enum site_tool tool,
			struct site_process *out);

/* Posts the site that has been read as the origin of a child, unless the walk has failed. */
void site_post(const struct site_reader *reader, const struct site_process *parent, pid_t pid);

/* Posts why make runs the job. */
void site_post_verdict(struct site_reader *reader, const struct site_process *make,
		       struct make_verdicts *verdicts, uint64_t job);

/* The site as an event, which points into `strings`. Those need not be well formed. */
struct event site_event(pid_t parent_pid, pid_t pid, struct site_numbers numbers,
			struct cursor strings);
