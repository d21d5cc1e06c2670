/*
 * The jobs of a build: what a scheduler decided to run, each with all the lines of its recipe and
 * all that those started. Outside a scheduler, a job is a command that names an output.
 */
#pragma once

#include "analyze/graph/steps.h"
#include "analyze/why/accounts.h"

#define JOBS_FOREST_PARTS (STEPS_FOREST_PARTS | FOREST_STATUS | FOREST_TOOL_CONTEXT)

typedef VEC(const struct account *) account_vec;
typedef VEC(const char *) path_vec;

struct job {
	u32_vec process_ids; /* in the order of their starts */
	uint32_t main_id; /* its first compiler or linker, or else its dearest line */
	uint32_t scheduler_id; /* the one that started it, or 0 */
	uint32_t build_id; /* the outermost scheduler above it, or 0 */
	const char *rule; /* the path of the target that it was started for, or NULL */
	path_vec outputs; /* interned; the main one is first */
	account_vec judged; /* what its scheduler found */
	account_vec seen; /* what was seen as its commands started */
	int64_t start_ns, end_ns, cpu_ns;
	int64_t busy_ns; /* its wall time, less what it spent waiting for a CPU or for the recorder
			  */
	bool compiles; /* or links, or archives */
	bool by_ninja;
	bool forced; /* by make -B */
	bool failed, selected;
};

struct jobs {
	const struct steps *steps;
	struct accounts accounts;
	VEC(struct job) list; /* in the order of their starts; entry 0 is none */
	uint32_t *of_process; /* an index in the list, or 0 */
	uint32_t *resolved_command_ids; /* by process: its arguments with response files expanded,
					   or 0 */
	struct map deleters; /* by an interned path: the last `rm` that named it */
};

/* The steps must outlive the result. Call jobs_deinit even after an error. */
struct error *jobs_find(const struct steps *steps, struct jobs *out);
void jobs_deinit(struct jobs *jobs);

#define jobs_for_each(job, jobs)                             \
	for (const struct job *job = (jobs)->list.items + 1; \
	     job < (jobs)->list.items + (jobs)->list.count; job++)

static inline const char *job_output(const struct job *job)
{
	return job->outputs.count ? job->outputs.items[0] : NULL;
}

/* For db_argv: the arguments of a process as its program reads them. */
static inline uint32_t jobs_command_id(const struct jobs *jobs, uint32_t process_id)
{
	return jobs->resolved_command_ids[process_id] ?:
		       jobs->steps->forest->processes[process_id].command_id;
}

/* Adds the words of the job's commands that may be inputs, if they are paths that are interned. */
void job_named_inputs(const struct jobs *jobs, const struct job *job, path_vec *inputs);
