/*
 * The steps of a build, and their names. Every report takes both from here.
 *
 * A driver is a program that starts a build's work: a scheduler such as make, or a script. A step
 * is a command that a driver started, with all that it started in turn: gcc with its cc1 and as, or
 * a recipe's shell with its gcc. A shell that compiles two sources counts as a script, so that each
 * compile is a step. A make that a compiler starts, as gcc -flto does, is part of that step.
 *
 * Each line of a makefile's recipe is a process with a place of its own. Reports count and show the
 * lines as one step: see steps_total.
 */
#pragma once

#include "analyze/graph/sources.h"
#include "base/text.h"
#include "base/units.h"
#include "toolchain/jobs.h"
#include "toolchain/tools.h"
#include "tree/scope.h"

#define STEPS_FOREST_PARTS \
	(FOREST_COMMANDS | FOREST_PATHS | FOREST_QUEUED | FOREST_EXECS | FOREST_TARGETS)

/* A child that ends this long after its parent was left running, and not interrupted with it. */
#define OUTLIVED_NS (100 * NS_PER_MS)

enum role {
	ROLE_PART, /* of a step */
	ROLE_STEP,
	ROLE_SCRIPT, /* a driver that starts one command after another */
	ROLE_SCHEDULER, /* a driver with job slots */
};

/* Where one process stands in the build. */
struct place {
	uint32_t step_id; /* the step that it is part of, or else itself */
	/* What holds a scheduler's slot while it runs, or else 0. A job holds no scheduler. */
	uint32_t job_id;
	/* The first line of its recipe, or else itself; and the next line, or 0. */
	uint32_t first_line_id, next_line_id;
	uint32_t parent_id, depth;
	uint32_t jump_id; /* an ancestor, for steps_siblings */
	uint32_t builder_id; /* an outermost compiler, linker or archiver in its subtree, or 0 */
	uint8_t role; /* enum role */
	uint8_t owners; /* the outermost owners of a source in its subtree, counted up to two */
	bool worker; /* it has children, and they are only its helpers */
	bool builder; /* see steps_is_builder */
	bool divided; /* its subtree builds several files, or leaves a process running */
	bool has_scheduler; /* it is one, or a descendant is */
	bool scheduled; /* an ancestor is a scheduler */
	bool selected; /* the filter passes it, or for a step any of its parts */
	/* Both include all descendants, and are never unknown. See process_delayed_ns. */
	int64_t cpu_ns, delayed_ns;
};

struct steps {
	const struct scope *scope;
	const struct forest *forest;
	struct place *places; /* by process id; entry 0 is a script that runs the roots */
	uint32_t *owners; /* by process id: see sources_find_owners */
	const struct scheduler **schedulers; /* by tool id */
	bool whole_scripts; /* see steps_init_whole */
};

/* How long a process wanted to run but waited for a CPU, for its quota or for the recorder. */
static inline int64_t process_delayed_ns(const struct process_row *process)
{
	return MAX(process->queued_ns, 0) + MAX(process->held_ns, 0);
}

void steps_init(struct steps *steps, const struct scope *scope);
/*
 * Steps as make and ninja count them. A script that a recipe runs is part of that step, unless it
 * builds several files, starts a scheduler or leaves a process running.
 */
void steps_init_whole(struct steps *steps, const struct scope *scope);
void steps_deinit(struct steps *steps);
#define AUTO_STEPS AUTO(steps_deinit)

static inline bool steps_is_driver(const struct steps *steps, uint32_t id)
{
	return steps->places[id].role >= ROLE_SCRIPT;
}

/* Whether it is a step, and not a later line of a recipe. */
static inline bool steps_begins_step(const struct steps *steps, uint32_t id)
{
	return steps->places[id].role == ROLE_STEP && steps->places[id].first_line_id == id;
}

/* Whether it is known to be a $(shell), during which make starts nothing else. */
static inline bool steps_is_shell_call(const struct steps *steps, uint32_t id)
{
	const struct process_row *processes = steps->forest->processes, *process = &processes[id];

	return steps->places[process->parent_id].role == ROLE_SCHEDULER &&
	       steps->schedulers[processes[process->parent_id].tool_id]->recipes &&
	       !process->rule_id && (process->origin_file_id || process->origin_variable_id);
}

/* Whether it is a compiler, linker or archiver that was asked to work on some file. */
bool steps_is_builder(const struct steps *steps, const struct process_row *process);

/* Whether a line of a recipe says more about the step than another line does. */
bool steps_line_outweighs(const struct steps *steps, uint32_t id, uint32_t other_id);

/* A whole step, with all the lines of its recipe. */
struct step_total {
	uint32_t main_id; /* the line after which the step is named: see steps_line_outweighs */
	uint32_t processes;
	int64_t start_ns, end_ns, cpu_ns;
	int64_t max_rss_bytes; /* of its largest process, with FOREST_MEMORY; may be UNKNOWN */
	uint32_t cache; /* enum cache_result; a miss if any of its compiles was one */
};

/* Takes any line of the step. It visits each of the step's processes. */
struct step_total steps_total(const struct steps *steps, uint32_t id);

/* By process: the cwd_id of the first step in its subtree. The caller frees the array. */
uint32_t *steps_first_directories(const struct steps *steps);

/* The span of a process, never empty. That of process 0 is the whole recording. */
static inline int64_t steps_start_ns(const struct steps *steps, uint32_t id)
{
	return id ? forest_start_ns(&steps->forest->processes[id]) : 0;
}

static inline int64_t steps_end_ns(const struct steps *steps, uint32_t id)
{
	const struct forest *forest = steps->forest;
	int64_t end_ns = id ? forest_end_ns(forest, &forest->processes[id]) : forest->end_ns;

	return MAX(end_ns, steps_start_ns(steps, id) + 1);
}

/* How long a process and its descendants would have taken with a CPU free and no recorder. */
static inline int64_t steps_undelayed_ns(const struct steps *steps, uint32_t id)
{
	const struct place *place = &steps->places[id];
	int64_t wall_ns = steps_end_ns(steps, id) - steps_start_ns(steps, id);

	return MAX(wall_ns - place->delayed_ns, MIN(place->cpu_ns, wall_ns));
}

static inline const char *steps_tool(const struct steps *steps, uint32_t id)
{
	return forest_tool_name(steps->forest, steps->forest->processes[id].tool_id);
}

/*
 * Replaces each process by its ancestor among the children of their lowest common ancestor, which
 * is the driver that ordered them. Returns false if one contains the other. Takes logarithmic time.
 */
bool steps_siblings(const struct steps *steps, uint32_t *a, uint32_t *b);

/* The file that this very process compiled or linked, or NULL. */
const char *steps_own_subject(const struct steps *steps, const struct process_row *process);

/* The file that a step compiled or linked, or NULL. */
const char *steps_subject(const struct steps *steps, uint32_t id);

/* One word for a process: its tool or, for "bash ./configure", its script. */
const char *steps_title(const struct steps *steps, uint32_t id);

/* What the build system calls the step that a process belongs to, or NULL. */
const char *steps_target(const struct steps *steps, uint32_t id);

/* A short name for people, such as "parser: gcc lib/parse.c". The caller frees it. */
char *steps_name(const struct steps *steps, uint32_t id);

/* The same without the target. */
char *steps_command_name(const struct steps *steps, uint32_t id);

/* The part of a path that is below the command's directory, or else its last few names. */
const char *steps_short_path(const struct steps *steps, const char *path);
