/* The options that narrow a report to some processes, and the processes that they select. */
#pragma once

#include <argp.h>

#include "tree/forest.h"

/* A process must pass every test. A zeroed filter passes all. */
struct filter {
	int64_t pid; /* any process that had this pid, and its descendants */
	const char *tool;
	const char *match; /* an extended regular expression, for the command line */
	int64_t from_ns, to_ns; /* alive at some time between them; a to_ns of 0 is no limit */
	int64_t min_time_ns; /* of wall time */
	bool failed;
	const char *target; /* a name or a shell pattern, for a target or a rule; and descendants */
};

/*
 * --pid, --tool, --target, --match, --from, --to, --min-time and --failed, as a child parser whose
 * input is a struct filter. Its keys are from 0x1000 up.
 */
extern const struct argp filter_argp;

bool filter_is_empty(const struct filter *filter);

/* The parts that a forest needs for filter_select. */
unsigned filter_forest_parts(const struct filter *filter);

struct selection {
	const struct forest *forest;
	bool *in_scope; /* by process id: passes every test, leaving --tool aside */
	uint32_t tool_id; /* 0 for any tool */
	int64_t from_ns, to_ns; /* INT64_MIN and INT64_MAX when there is no limit */
	uint32_t count; /* of the processes for which selection_has is true */
	bool everything; /* the filter is empty */
};

/*
 * A pid, tool or target that the recording lacks is an error, which names the nearest. Selecting
 * nothing in any other way is not. Call selection_deinit even after an error.
 */
struct error *filter_select(const struct filter *filter, const struct forest *forest,
			    struct selection *out);
void selection_deinit(struct selection *selection);
#define AUTO_SELECTION AUTO(selection_deinit)

/* For what a process did while it was `tool_id`, which may be before its last exec. */
static inline bool selection_has_work(const struct selection *selection, uint32_t process_id,
				      uint32_t tool_id)
{
	return process_id <= selection->forest->process_count && selection->in_scope[process_id] &&
	       (!selection->tool_id || tool_id == selection->tool_id);
}

/* `id` must be in the forest. */
static inline bool selection_has(const struct selection *selection, uint32_t id)
{
	return selection_has_work(selection, id, selection->forest->processes[id].tool_id);
}

static inline bool selection_has_time(const struct selection *selection, int64_t time_ns)
{
	return time_ns >= selection->from_ns && time_ns <= selection->to_ns;
}

/* Whether neither --from nor --to was given. */
static inline bool selection_has_all_times(const struct selection *selection)
{
	return selection->from_ns == INT64_MIN && selection->to_ns == INT64_MAX;
}

/* Takes a sample's ids as stored, valid or not. A sample's tool is that of its exec. */
static inline bool selection_has_sample(const struct selection *selection, uint32_t process_id,
					uint32_t exec_id, int64_t time_ns)
{
	return selection_has_time(selection, time_ns) &&
	       selection_has_work(selection, process_id,
				  forest_exec_tool(selection->forest, exec_id));
}
