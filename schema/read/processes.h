/*
 * The rows of a forest: the processes, execs and tools of a recording, in arrays. Loading checks
 * them, so that every process, exec and tool id in them is a valid index, and a parent's id is
 * below its child's.
 */
#pragma once

#include "schema/read/db.h"

/*
 * What to load beyond id, parent_id, depth, pid, tool_id, start_ns, end_ns, cpu_ns and user_ns.
 * Each column costs time on a big recording. One that is left out is 0 or UNKNOWN.
 */
enum forest_part {
	FOREST_LAST_COMMAND = 1 << 0, /* command_id */
	FOREST_COMMANDS = 1 << 1 | FOREST_LAST_COMMAND, /* and that of each exec */
	FOREST_PATHS =
		1 << 2, /* exe_id, cwd_id, source_id, output_id; the first two of each exec */
	FOREST_MEMORY = 1 << 3, /* max_rss_bytes */
	FOREST_PARTIAL = 1 << 4, /* partial */
	FOREST_STATUS = 1 << 5 | FOREST_PARTIAL, /* and exit_code, signal, oom_killed */
	FOREST_QUEUED = 1 << 6, /* queued_ns, held_ns */
	FOREST_USAGE = 1 << 7 | FOREST_QUEUED, /* and read_bytes, write_bytes, threads, samples */
	/*
	 * The fork_* columns, the count of execs, and the execs with id, process_id, seq, tool_id,
	 * cpu_ns and user_ns. Without it there are no execs.
	 */
	FOREST_EXECS = 1 << 8,
	FOREST_EXEC_TIMES = 1 << 9, /* start_ns of each exec */
	FOREST_TOOL_CONTEXT = 1 << 10, /* the other four command ids of each exec */
	FOREST_TARGETS = 1 << 11, /* target_id, the origin, rule_id, cache */
	FOREST_ALL = (1 << 12) - 1,
};

/* Each array is indexed by id, from 0 to its count inclusive. */
struct process_tables {
	struct process_row *processes; /* entry 0 is no process */
	struct exec_row *execs; /* entry 0, and that of an id which is skipped, has process_id 0 */
	char **tools; /* entry 0 is NULL, for a tool that is not known */
	uint32_t process_count, exec_count, tool_count;
	int64_t end_ns; /* of the recording: no process starts or ends later */
};

/*
 * `parts` is a sum of enum forest_part. The caller frees the three arrays and each tool's name,
 * even after an error.
 */
struct error *process_tables_load(struct db *db, unsigned parts, struct process_tables *tables);
