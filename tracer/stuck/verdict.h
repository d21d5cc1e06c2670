/* Telling a slow tree from a stuck one. All of this is a pure function of snapshots. */
#pragma once

#include "tracer/stuck/snapshot.h"

/* More snapshots than this change no verdict. */
#define VERDICT_HISTORY 9

/* In rising order of precedence: a tree has the last of its processes' verdicts. */
enum verdict {
	VERDICT_BLOCKED,
	VERDICT_SPINNING,
	VERDICT_RECURSING,
	VERDICT_LOOPING, /* only loop.h gives this one */
	VERDICT_PROGRESSING,
};

/* What suggests work, where no log says so. */
enum sign {
	SIGN_STARTED = 1 << 0, /* it is new, or runs another program */
	SIGN_ENDED = 1 << 1,
	SIGN_REAPED = 1 << 2,
	SIGN_IO = 1 << 3,
	SIGN_MEMORY = 1 << 4,
};

/* How one process fared in the last interval. */
struct finding {
	const struct process_snapshot *process;
	const struct thread_snapshot
		*thread; /* that best explains the verdict; NULL for a zombie */
	enum verdict verdict;
	bool likely; /* the evidence is not conclusive */
	unsigned signs;
	double cpu_percent; /* of one CPU */
	int64_t io_bytes, data_growth_bytes, stack_growth_bytes;
	bool deadlocked; /* `thread` waits for itself, through the holders of its locks */
	bool waiting; /* it is blocked, and known to wait for another process of the tree */
	bool in_ring; /* the processes that it waits for are themselves waiting for it */
	bool culprit; /* the tree makes no progress, and this is where it is held up */
};

struct diagnosis {
	const struct snapshot *snapshot;
	VEC(struct finding) findings; /* one for each of its processes */
	const struct finding *chief; /* the first culprit, or else the best evidence of progress */
	enum verdict verdict;
	bool likely;
	bool log_changed;
	const char *loop; /* for VERDICT_LOOPING: "has run the same commands..." */
};

/*
 * Judges the last of two or more snapshots, oldest first, which must hold a process. The diagnosis
 * points into it.
 */
struct diagnosis diagnose(const struct snapshot *history, size_t count);
void diagnosis_deinit(struct diagnosis *diagnosis);

const char *verdict_name(enum verdict verdict);
