/* What the code that gathers evidence after a step shares. It runs on the thread `evidence`. */
#pragma once

#include <stdatomic.h>

#include "base/dict.h"
#include "tracer/evidence/before.h"
#include "tracer/evidence/file_state.h"

/* What lasts from one task to the next. */
struct inquiry {
	struct dict states; /* the paths of `state_list`, which lasts for one batch of tasks */
	VEC(struct file_state) state_list;
	struct dict stored_contents; /* by path, the date of the version that has been stored */
	struct dict failed_outputs; /* ninja's log says nothing of a step that failed */
	struct dict old_dates; /* of the outputs that were there when Cargo started */
	int64_t start_ns; /* of the recording */
	bool has_old_object;
	atomic_uint progress; /* rises as long as the file system answers */
};

/* The work for one event. Times are nanoseconds since 1970. */
struct task {
	void (*run)(struct inquiry *inquiry, struct task *task);
	uint32_t process_id;
	struct event *event; /* an EVENT_EXEC or an EVENT_FACTS */
	struct posted_facts posted; /* points into the event */
	int64_t start_ns, end_ns; /* of the process */
	bool held; /* it had not begun to run when its outputs were looked at */
	bool failed;
	struct dict read_paths; /* what --files saw it and its children read */
	struct text found; /* the facts to store */
};

void inquiry_deinit(struct inquiry *inquiry);

/* Files may have changed since the last batch. */
void inquiry_begin_batch(struct inquiry *inquiry);

struct file_state inquiry_state(struct inquiry *inquiry, const struct task *task, const char *path);

/*
 * Stores what an input of the project holds, unless that has been done. Of object files it stores
 * only one that is older than the recording, which shows that the build was not clean.
 */
void inquiry_add_contents(struct inquiry *inquiry, struct task *task, const char *input);

/* Stores that an input is newer than an output that was dated `output_ns`, if it is. */
void inquiry_compare(struct inquiry *inquiry, struct task *task, const char *output,
		     int64_t output_ns, const char *input);

/* Stores the state of an output after its step, unless something has changed it since. */
void inquiry_add_result(struct inquiry *inquiry, struct task *task, const char *output, bool hash);

/* Whether what was seen of an output at the exec is how the process found it. */
static inline bool task_trusts(const struct task *task, const struct fact *fact)
{
	return task->held ||
	       (known(fact->changed_ns) && fact->changed_ns < task->start_ns - FILE_CLOCK_TICK_NS);
}

/* The kinds of task. */
void inquire_into_command(struct inquiry *inquiry, struct task *task);
void inquire_into_survey(struct inquiry *inquiry, struct task *task);
void inquire_into_ninja(struct inquiry *inquiry, struct task *task);
void inquire_into_make_inputs(struct inquiry *inquiry, struct task *task);
void inquire_into_make_outputs(struct inquiry *inquiry, struct task *task);
