/*
 * Reading why GNU make runs a recipe. It has decided that before it forks, and keeps what it found:
 * the target's old date, whether it is phony, and a mark on each prerequisite that $? would list.
 */
#pragma once

#include "base/cursor.h"
#include "base/map.h"
#include "tracer/events/inbox.h"
#include "tracer/probe/memory.h"
#include "tracer/procfs/workload_file.h"

/* What has been posted already, of any number of makes. A zeroed one is ready. */
struct make_verdicts {
	struct map files; /* by a hash of the make and the address of its `struct file` */
	struct process_rights rights; /* of the make that was last read */
	struct text facts;
};

struct make_process {
	pid_t pid;
	uint64_t version, directory; /* the addresses of version_string and starting_directory */
	struct memory *memory;
	struct inbox *inbox;
};

void make_verdicts_deinit(struct make_verdicts *verdicts);

/*
 * Posts an EVENT_FACTS for the target whose `struct file` is at this address, and for any that make
 * has remade for it and that were missed. It makes a walk of its own.
 */
void make_verdict_post(struct make_verdicts *verdicts, const struct make_process *make,
		       uint64_t file);

/*
 * Turns what BPF has read into the bytes of an EVENT_FACTS. `files` holds make's directory, and
 * then a struct make_file and a name for the target and for each prerequisite. They last until the
 * next call.
 */
const struct text *make_verdict_decode(struct make_verdicts *verdicts, pid_t pid, bool has_our_user,
				       struct cursor files);
