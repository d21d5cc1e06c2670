/*
 * The processes of a recording, in memory, as a tree. Loading checks the rows, so that in a forest
 * every process, exec and tool id is a valid index, and a parent's id is below its child's: a loop
 * from the last id to the first visits children before their parents.
 */
#pragma once

#include "base/units.h"
#include "schema/read/processes.h"

/* Children are in start order. 0 ends a list. */
struct forest_links {
	uint32_t first_child, next_sibling;
};

/* Each array is indexed by id, from 0 to its count inclusive. */
struct forest {
	struct db *db; /* borrowed: db_string and db_cmdline give the text behind a row's ids */

	/* Entry 0 is no process: it stands for the parent of the roots. */
	struct process_row *processes;
	struct forest_links *links;
	uint32_t process_count;

	/* Entry 0, and that of an id which the recording skips, has process_id 0. */
	struct exec_row *execs;
	uint32_t exec_count;

	/* Entry 0 is NULL, for a tool that is not known. */
	char **tools;
	uint32_t tool_count;

	/* The end of the recording: no process starts or ends later. */
	int64_t end_ns;
};

/* `parts` is a sum of enum forest_part. The db must outlive the forest. */
struct error *forest_load(struct db *db, unsigned parts, struct forest **out);
void forest_destroy(struct forest *forest);
DEFINE_AUTO_PTR(struct forest, forest_destroy)
#define AUTO_FOREST AUTO_PTR(forest_destroy)

/* Fills in the links from the rows. forest_load has done so already. */
void forest_link(struct forest *forest);

/* Declares `process` as a pointer to each row, in the order of ids. */
#define forest_for_each(process, forest)                                  \
	for (const struct process_row *process = (forest)->processes + 1; \
	     process <= (forest)->processes + (forest)->process_count; process++)

/* Declares `child` as the id of each child in start order. The children of 0 are the roots. */
#define forest_for_each_child(child, forest, id)                      \
	for (uint32_t child = (forest)->links[id].first_child; child; \
	     child = (forest)->links[child].next_sibling)

/*
 * A walk of the subtree under `top`, parents first, with no recursion; 0 is the whole forest. Both
 * return the next id, or 0 at the end. forest_skip leaves out the descendants of `id`.
 */
uint32_t forest_next(const struct forest *forest, uint32_t top, uint32_t id);
uint32_t forest_skip(const struct forest *forest, uint32_t top, uint32_t id);

/* Declares `id` as each descendant of `top` in turn, but not `top` itself. */
#define forest_for_each_descendant(id, forest, top) \
	for (uint32_t id = forest_next(forest, top, top); id; id = forest_next(forest, top, id))

/* A tool's name for people: "[unknown]" for id 0. */
static inline const char *forest_tool_name(const struct forest *forest, uint32_t tool_id)
{
	return forest->tools[tool_id] ?: "[unknown]";
}

/*
 * By tool id, the path of a binary that ran as that tool, or NULL: it tells that `cc` was clang.
 * Needs FOREST_EXECS. The caller frees the array, and the paths last as long as the db.
 */
const char **forest_tool_programs(const struct forest *forest);

/* The tool of a sample's exec, whatever the id; 0 if not known. Needs FOREST_EXECS. */
static inline uint32_t forest_exec_tool(const struct forest *forest, uint32_t exec_id)
{
	return exec_id <= forest->exec_count ? forest->execs[exec_id].tool_id : 0;
}

/*
 * The span in which the recording saw a process. Both are known, and in order: one that was there
 * before an attach starts at 0, and a survivor ends with the recording.
 */
static inline int64_t forest_start_ns(const struct process_row *process)
{
	return MAX(process->start_ns, 0);
}

static inline int64_t forest_end_ns(const struct forest *forest, const struct process_row *process)
{
	return MAX(known_or(process->end_ns, forest->end_ns), forest_start_ns(process));
}

static inline int64_t forest_wall_ns(const struct forest *forest, const struct process_row *process)
{
	return forest_end_ns(forest, process) - forest_start_ns(process);
}

/* The rest of its life, after running, queued and held time; or UNKNOWN. Needs FOREST_QUEUED. */
static inline int64_t process_blocked_ns(const struct process_row *process)
{
	if (!known(process->cpu_ns) || !known(process->queued_ns) || !known(process->start_ns) ||
	    !known(process->end_ns))
		return UNKNOWN;
	return MAX(process->end_ns - forest_start_ns(process) - process->cpu_ns -
			   process->queued_ns - known_or(process->held_ns, 0),
		   0);
}

/* Whether it exited with a code other than 0, or by a signal. Needs FOREST_STATUS. */
static inline bool process_failed(const struct process_row *process)
{
	return known_or(process->exit_code, 0) || known_or(process->signal, 0);
}

/* "hit", "miss" or NULL. */
static inline const char *cache_result_name(uint32_t result)
{
	return result == CACHE_HIT ? "hit" : result == CACHE_MISS ? "miss" : NULL;
}

/* As format_status, or "still running", or "killed by the OOM killer". Needs FOREST_STATUS. */
struct figure process_status(const struct process_row *process);
