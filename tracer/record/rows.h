/* Writing the model's processes, execs and threads, and their samples, as rows. */
#pragma once

#include "schema/write/writer.h"
#include "tracer/model/model.h"
#include "tracer/record/resolver.h"
#include "tracer/target/namer.h"

struct held_sample {
	struct sample_row row;
	uint32_t leaf_frame_id;
	struct exec *exec;
};

struct rows {
	struct writer *writer;
	int64_t start_ns; /* the event time that is stored as 0 */
	int64_t end_ns; /* later times are stored as this; INT64_MAX while recording */
	VEC(struct held_sample) held;
	struct map stored_execs; /* by id */
};

void rows_deinit(struct rows *rows);

/* Call it now and then, after a flush of the model. */
void rows_forget_unused_execs(struct rows *rows);

/* An event's time as it is stored. */
int64_t rows_time(const struct rows *rows, int64_t event_ns);

void rows_put_thread(struct rows *rows, const struct thread *thread);
void rows_put_process(struct rows *rows, const struct process *process, struct step_name name,
		      bool with_execs);
void rows_put_counters(struct rows *rows, const struct process *process);

/* A sample or a wait of this thread, in what it runs now. */
struct sample_row rows_sample(const struct rows *rows, const struct thread *thread,
			      const struct event *event, struct resolved_stack stack);

/*
 * Samples are totalled by tool, which is not known at the start of an exec. So they are held, and
 * written once it is or once they are older than `give_up_ns`.
 */
void rows_hold_sample(struct rows *rows, const struct thread *thread, const struct event *event,
		      struct resolved_stack stack);
void rows_release_samples(struct rows *rows, int64_t give_up_ns);

/* Splits what wait(2) gives, or UNKNOWN, into the two columns. */
void split_wait_status(int64_t wait_status, int64_t *exit_code, int64_t *signal);
