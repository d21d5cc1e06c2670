/* What the programs in the kernel and the recorder share: the ring's records and the settings. */
#pragma once

#include <linux/types.h>

#include "tracer/probe/origin/site.h"

/* The kernel's PID_MAX_LIMIT. The `followed` map has a bit for each pid, in 64-bit words. */
#define PID_LIMIT (1 << 22)
#define FOLLOWED_WORDS (PID_LIMIT / 64)

/* An exec's environment is sent only if it is no larger. */
#define MAX_ENVIRONMENT_BYTES 65536

enum record_type {
	RECORD_FORK,
	RECORD_ARGV,
	RECORD_ENVIRONMENT,
	RECORD_EXEC,
	RECORD_NAME,
	RECORD_PEAK,
	RECORD_EXIT_BEGIN,
	RECORD_EXIT_END,
	RECORD_READ,
	RECORD_WRITE,
	RECORD_RENAME,
	RECORD_DELETE,
	RECORD_LINK,
	RECORD_SYMLINK,
	RECORD_ORIGIN,
	RECORD_VERDICT,
	RECORD_WAKE, /* a header alone: the thread is runnable again */
};

/* In records, a negative figure is one that this kernel does not keep. */
struct record_header {
	__u64 time_ns;
	__u64 process; /* tells apart two processes with one pid, whose records may overlap */
	__u32 pid, tid;
	__u32 type;
	__u32 unused;
};

struct fork_record {
	struct record_header header;
	__u32 parent_pid, parent_tid;
};

struct name_record {
	struct record_header header;
	char name[16];
};

struct peak_record {
	struct record_header header;
	__s64 max_rss_pages;
};

struct cpu_times {
	__u64 exact_ns, user_ticks, sys_ticks;
};

/* A thread has entered the kernel's do_exit. */
struct exit_begin_record {
	struct record_header header;
	__s64 max_rss_pages, read_bytes, write_bytes;
	struct cpu_times gone; /* of the threads of the process that ended before */
};

/* It has freed what it held and left its CPU. The tid is 0 if an exec has given it to another. */
struct exit_end_record {
	struct record_header header;
	struct cpu_times own;
	__s64 queued_ns;
	__s32 wait_status;
	__u32 last; /* every thread of the process is dead, though some may have yet to say so */
};

/*
 * A record that ends in up to four pieces of text, one after the other. A piece of size 0 could not
 * be read. A string has its NUL. A path is its names from the last to the first, each with its NUL,
 * and then an empty one.
 *
 *   RECORD_ARGV               bytes of the arguments, from offset `number`; their exec follows
 *   RECORD_ENVIRONMENT        the same for the environment
 *   RECORD_EXEC               string filename, path exe, path cwd; `number` is the size of argv
 *   RECORD_READ, WRITE        path
 *   RECORD_DELETE, SYMLINK    path of a directory, string relative to it
 *   RECORD_RENAME, LINK       the same for the old name, and again for the new
 *   RECORD_ORIGIN             an origin_piece, and then the strings of a site, which have no size
 *   RECORD_VERDICT            what make_verdict_decode takes, with no size; `number` is make's uid
 */
#define MAX_PIECES 4
struct text_record {
	struct record_header header;
	__u64 number;
	__s64 cpu_ns; /* RECORD_EXEC: the process's so far */
	__u64 environment_size; /* RECORD_EXEC */
	__u16 sizes[MAX_PIECES];
};

/* The header of its record is that of the parent. */
struct origin_piece {
	__u32 child_pid, parent_uid;
	struct site_numbers numbers;
};

/* The system calls that are watched, by what they do and the arguments that they take. */
enum call_kind {
	CALL_NONE,
	CALL_OPEN, /* returns a descriptor */
	CALL_UNLINK, /* path */
	CALL_UNLINKAT, /* directory, path, flags */
	CALL_RENAME, /* path, path */
	CALL_RENAMEAT, /* directory, path, directory, path */
	CALL_LINK, /* path, path */
	CALL_LINKAT, /* directory, path, directory, path */
	CALL_SYMLINK, /* target, path */
	CALL_SYMLINKAT, /* target, directory, path */
	CALL_EXIT,
};

enum abi { ABI_NATIVE, ABI_COMPAT, ABI_COUNT };
#define CALL_LIMIT 512

/* The programs' only global variable. */
struct shared {
	/* Set by the recorder. */
	__u8 calls[ABI_COUNT][CALL_LIMIT]; /* enum call_kind, by number */
	__u32 symbol_hashes[SITE_SYMBOL_COUNT]; /* as in a GNU hash table */
	__u64 wake_bytes; /* how full the ring is before the recorder is woken */
	__u64 wake_on_next; /* the next record wakes the recorder in any case, and resets this */
	__u64 unstarted_pid; /* is not sampled until its next exec, which resets this to 0 */

	/* Set by the `calibrate` program: the recorder's pid namespace and its root directory. */
	__u64 pid_level, pid_namespace, root_mount, root_dentry;

	__u64 lost;
};
