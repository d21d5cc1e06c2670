/*
 * The rows of sql/tables.sql as C types, for the writer and the readers alike. In the database,
 * NULL stands for an id of 0, a figure that is UNKNOWN and a string that is NULL.
 */
#pragma once

#include "base/macros.h"

#define SCHEMA_APPLICATION_ID 0x53746b50 /* "StkP" */
#define SCHEMA_VERSION 2

/*
 * A recorder locks this byte of its file against other recorders. It lies outside the range that
 * SQLite locks, whereas on NFS a lock by flock(2) would cover that too.
 */
#define RECORDER_LOCK_OFFSET 0x40001000

/* The most values that one row of a batch has; see sql/tables.sql. */
#define MAX_BATCH_COLUMNS 8

/* These values are stored, and views.sql names them. */
enum frame_kind {
	FRAME_NATIVE,
	FRAME_KERNEL,
	FRAME_JIT,
	/* The rest are only in the stacks of code samples. */
	FRAME_HEADER,
	FRAME_TEMPLATE,
	FRAME_FUNCTION,
	FRAME_PASS,
	FRAME_MACRO,
	FRAME_SCRIPT,
	FRAME_KIND_COUNT
};
enum stack_end { STACK_COMPLETE, STACK_TRUNCATED, STACK_FAILED, STACK_KERNEL, STACK_END_COUNT };
enum cache_result { CACHE_UNKNOWN, CACHE_HIT, CACHE_MISS };
enum file_access { FILE_READ, FILE_WRITE, FILE_RENAME, FILE_DELETE, FILE_LINK, FILE_ACCESS_COUNT };
enum cause_kind {
	CAUSE_OTHER,
	CAUSE_SLEEP,
	CAUSE_CHILD,
	CAUSE_PIPE,
	CAUSE_SOCKET,
	CAUSE_LOCK,
	CAUSE_DISK,
	CAUSE_TERMINAL,
	CAUSE_KIND_COUNT
};

/* The function at the root of every truncated stack. */
#define TRUNCATED_MARKER "[truncated]"

/* run.event when samples are weighted in nanoseconds. */
#define CPU_CLOCK_EVENT "cpu-clock"

struct run_row {
	const char *run_id, *version, *command, *cwd, *started_at, *host, *kernel, *arch;
	const char *state, *capture, *sampler, *event, *cpu_model;
	int64_t cpus, wall_ns, exit_code, signal, frequency_hz, lost_records;
	int64_t recorder_cpu_ns, command_cpu_ns, memory_bytes, attached_pid, started_unix_ns;
	bool kernel_sampled, files_recorded, off_cpu_recorded;

	/* Of the command's cgroup and its ancestors. A limit that is not set is not known. */
	double cpu_quota; /* in CPUs; 0 if not known */
	int64_t throttled_ns, memory_limit_bytes, oom_kills;
};

struct process_row {
	uint32_t id, parent_id, depth, pid;
	uint32_t tool_id, fork_tool_id, command_id, exe_id, cwd_id, source_id, output_id;
	uint32_t target_id, execs;
	uint32_t origin_file_id, origin_line; /* a line of 0 is not known */
	uint32_t origin_variable_id; /* whose $(shell) make started it for; its helpers have none */
	uint32_t rule_id; /* what make or ninja started it to make; its helpers have none */
	uint32_t cache; /* enum cache_result */
	bool partial;
	int64_t start_ns, end_ns, cpu_ns, user_ns, fork_cpu_ns, fork_user_ns, queued_ns;
	int64_t max_rss_bytes, read_bytes, write_bytes;
	int64_t threads, samples, exit_code, signal;
	int64_t held_ns; /* stopped by the recorder */
	int64_t oom_killed; /* 1, 0 or UNKNOWN */
};

struct exec_row {
	uint32_t id, process_id, seq, tool_id, command_id, exe_id, cwd_id;
	/* For db_argv, or 0: the arguments with response files expanded, and NAME=VALUE pairs. */
	uint32_t resolved_command_id, variables_id;
	uint32_t response_files_id, environment_id; /* for db_argv too: see sql/tables.sql */
	int64_t start_ns, cpu_ns, user_ns;
};

struct thread_row {
	uint32_t id, process_id, tid, name_id;
	int64_t start_ns, end_ns, cpu_ns;
};

struct frame_row {
	uint32_t function_id, file_id;
	uint32_t line; /* 0 if not known */
	uint16_t inlined; /* into the frame of the parent node */
	uint16_t kind; /* enum frame_kind */
	uint32_t last_line; /* where the function's definition ends; 0 if not known */
	uint32_t first_line; /* where it starts, for a function of a script; or 0 */
};

/* A sample, a wait, or a code sample, whose weight is its CPU time. */
struct sample_row {
	uint32_t process_id, exec_id, thread_id, stack_id;
	int64_t time_ns, weight;
	enum stack_end stack_end;
	int64_t wall_ns; /* only of a code sample */
};

/* A stretch in which a thread was seen blocked. */
struct wait_cause_row {
	uint32_t id, process_id, thread_id;
	int64_t start_ns, wait_ns;
	enum cause_kind kind;
	uint32_t object_id;
	uint32_t holder_pid, holder_name_id;
	uint32_t holder_id; /* 0 if the holder is not a process of the recording */
};

/* A reading of a live process. */
struct gauge_row {
	uint32_t process_id;
	int64_t time_ns;
	int64_t cpu_ns; /* so far */
	int64_t rss_bytes;
};

struct file_row {
	uint32_t process_id, path_id;
	uint32_t old_path_id; /* of a rename or a link */
	enum file_access access;
	int64_t time_ns;
};

struct note_row {
	int64_t time_ns;
	const char *kind, *message;
};

/* How many samples a tool has with one leaf function, and one way for the stack to end. */
struct sample_total_row {
	uint32_t tool_id, function_id;
	enum stack_end stack_end;
	int64_t samples;
	int64_t weight; /* of them all; UNKNOWN in format 1 */
};
