/*
 * The one type of event that the recorder takes in, whether from perf, BPF, ptrace or procfs.
 *
 * perf and a capture may both report the same fork or exit, so the model takes the second report as
 * the same fact. Pids and tids are those of the recorder's pid namespace.
 */
#pragma once

#include <sys/types.h>

#include "base/vec.h"
#include "schema/rows.h"
#include "tracer/events/mapped_file.h"
#include "tracer/events/registers.h"

/* Longer argument lists are cut. The kernel's own limit is 6 MiB. */
#define MAX_ARGV_BYTES ((size_t)8 << 20)

/* The most that perf copies of a stack. */
#define MAX_STACK_BYTES 65528

/* The kind of note that says who is stuck. It holds several lines, and was already printed. */
#define NOTE_STUCK "stuck"

enum event_type {
	/* A new process if pid == tid, or else a new thread. It is the first event of the task. */
	EVENT_FORK,
	/* Only from perf: an exec has dropped the old mappings. `name` is the new short name. */
	EVENT_EXEC_BEGIN,
	/*
	 * An exec has succeeded, and tid == pid from here on. It describes the program that an
	 * EVENT_EXEC_BEGIN announced. If there was none, it also drops the old mappings.
	 */
	EVENT_EXEC,
	EVENT_RENAME, /* the thread now has this `name` */
	EVENT_MAP, /* executable code is mapped, over whatever was there */
	EVENT_SAMPLE, /* the stack of a running thread */
	EVENT_BLOCK, /* the thread leaves its CPU; `sample` has its stack, but no weight */
	EVENT_RESUME, /* the wait that began with EVENT_BLOCK is over */
	EVENT_READING, /* what a probe read; tracer/probe/reading.h has the layout */
	EVENT_ORIGIN, /* the line that started the process. It may come late, or twice. */
	EVENT_FACTS, /* why make runs a recipe, in `reading`; tracer/evidence/facts.h has the layout
		      */
	EVENT_FILE, /* the process has opened, renamed, linked or deleted a file */
	/* The thread ends. If the exit is reported twice, the later known figures are kept. */
	EVENT_THREAD_EXIT,
	/* The process has ended, and with it any thread that was left. Its totals are final. */
	EVENT_PROCESS_EXIT,
	EVENT_GAUGE, /* the CPU time and memory of a live process */
	EVENT_USAGE, /* all the totals of a live thread, read when the recording begins or ends */
	EVENT_COUNTER, /* adds to a counter of the thread */
	EVENT_CPU_TIME, /* adds `cpu_ns` to the thread, for a capture that cannot give its total */
	EVENT_PARTIAL, /* facts about the process and its new descendants may now be missed */
	EVENT_LOST, /* `lost` records were dropped; pid and tid mean nothing */
	EVENT_LOST_TASKS, /* the same for records of forks, execs, mappings and exits */
	EVENT_NOTE, /* something to tell the user and to store; pid and tid mean nothing */
};

struct event_fork {
	pid_t parent_pid, parent_tid; /* the task that called clone, whatever CLONE_PARENT says */
	int64_t born_ns; /* when the task began; only set with found_running */
	bool found_running; /* we missed the fork itself, and came upon the task later */
};

/* Any string may be NULL. */
struct event_exec {
	const char *argv_raw; /* each argument and its NUL; a script has its interpreter's */
	size_t argv_size;
	const char *filename; /* the path given to execve, which may be a script's or relative */
	const char *exe; /* the ELF file that runs, as /proc/PID/exe names it */
	const char *cwd;
	int64_t cpu_ns; /* what the process has used so far, or UNKNOWN */
	/* We missed the exec itself, and read this from procfs. It may repeat what is known. */
	bool found_running;
	int64_t read_ns; /* when procfs was read; only set with found_running */
	bool origins_follow; /* the capture reports the origins of its children, if they have any */

	/* Only for compilers, linkers and the like. Both are laid out like argv_raw. */
	const char *resolved_raw; /* with response files expanded; NULL if that changes nothing */
	size_t resolved_size;
	const char *variables_raw; /* NAME=VALUE for each variable that steers it, such as CPATH */
	size_t variables_size;
	/* Only for ninja, whose manifest may be read after it has gone: what it could open. */
	const struct process_rights *rights;
	size_t rights_size;
	const char
		*response_files_raw; /* for each that was read: "@PATH", a newline, and its text */
	size_t response_files_size;

	/* For any program: the part of its environment that is recorded. NULL if it is not known.
	 */
	const char *environment_raw;
	size_t environment_size;

	/* The state of its outputs as it began, or NULL; tracer/evidence/facts.h has the layout. */
	const void *facts;
	size_t facts_size;
};

/* Any string may be NULL. */
struct event_origin {
	pid_t parent_pid; /* whose memory says so */
	bool has_our_user; /* the parent is known to run as the recorder's user */
	const char *file; /* as the parent names it */
	const char *directory; /* the parent's working directory, if `file` is relative */
	uint32_t line; /* 0 if not known. For a recipe, its first line. */

	/* From make. */
	const char *rule; /* the target whose recipe this is; NULL for a call of $(shell) */
	const char *variable; /* the one whose value made that call, and which `line` defines */
	uint32_t recipe_index; /* how many commands of the recipe come before this one */
	const char *recipe_text; /* how this one begins, unless it is the first */

	/* From bash. */
	uint32_t depth; /* the functions and files that are running; at least 1 */
	bool in_substitution; /* the parent is the subshell of a $(...) or <(...) */
};

struct event_sample {
	int64_t weight;
	bool has_registers; /* false when the task has no user side, as in the middle of an exit */
	bool compat; /* a 32-bit task, of which only the program counter is of use */
	struct registers registers;
	const void *stack; /* a copy of the memory from the stack pointer up */
	size_t stack_size;
	bool stack_full; /* the copy stopped at its limit rather than at the end of the stack */
	const uint64_t *kernel_pcs; /* from the leaf outwards */
	size_t kernel_count;
	/* The return addresses that the kernel found by frame pointers, from the leaf outwards. */
	const uint64_t *frame_pointer_pcs;
	size_t frame_pointer_count;
	uint64_t frame_pointer_start; /* where that chain begins, or 0 for the register itself */
};

/* One thread's own totals since it was created. Each may be UNKNOWN. */
struct event_thread_exit {
	int64_t cpu_ns, queued_ns;
	int64_t read_bytes, write_bytes; /* through system calls: rchar and wchar */
	int64_t max_rss_bytes; /* the peak of its address space, since the last exec */
};

/* The process's own totals, without its children's. Each may be UNKNOWN. */
struct event_process_exit {
	int64_t wait_status;
	int64_t cpu_ns;
	/* Sampled at the scheduler's tick, in any one unit. Only their ratio is used. */
	int64_t user_ticks, sys_ticks;
	int64_t held_ns; /* how long the recorder kept it stopped */
};

/* A thread's count on one CPU. */
struct event_counter {
	const char *name; /* a static string */
	int64_t value;
	/* How long the thread ran on any CPU, and how long this counted; 0 for software. */
	int64_t enabled_ns, running_ns;
};

struct event {
	enum event_type type;
	pid_t pid, tid;
	int64_t time_ns; /* CLOCK_MONOTONIC */
	union {
		struct event_fork fork;
		struct event_exec exec;
		const char *name;
		struct mapped_file map;
		struct event_sample sample;
		struct {
			const void *bytes;
			size_t size;
		} reading;
		struct event_origin origin;
		struct {
			enum file_access access;
			const char *path; /* absolute */
			const char *old_path; /* of a rename or a link, and otherwise NULL */
		} file;
		struct event_thread_exit thread_exit;
		struct event_process_exit process_exit;
		struct {
			int64_t cpu_ns, rss_bytes; /* either may be UNKNOWN */
			int64_t held_ns; /* the total so far; 0 if the sender does not know */
		} gauge;
		struct {
			struct event_thread_exit thread;
			struct event_process_exit process;
			bool baseline; /* read on attaching, to be taken from later totals */
		} usage;
		struct event_counter counter;
		int64_t cpu_ns;
		bool preempted; /* EVENT_RESUME: the thread had not blocked after all */
		bool unwatched; /* EVENT_PARTIAL: no source reports on it, so it must be polled */
		int64_t lost;
		struct {
			const char *kind, *message;
		} note;
	};
};

typedef VEC(struct event *) event_vec;

#define THREAD_EXIT_UNKNOWN \
	((struct event_thread_exit){ UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN })
#define PROCESS_EXIT_UNKNOWN ((struct event_process_exit){ UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN })

static inline bool event_has_stack(const struct event *event)
{
	return event->type == EVENT_SAMPLE || event->type == EVENT_BLOCK;
}

/* Copies an event and all that it points to into one block, to be freed. */
struct event *event_copy(const struct event *event);

/* The same into the caller's room, of event_size bytes. That is a multiple of 8. */
struct event *event_copy_to(void *room, const struct event *event);
size_t event_size(const struct event *event);

/* Call it for an event that is dropped: a mapping holds its file open until the model takes it. */
void event_discard(const struct event *event);
