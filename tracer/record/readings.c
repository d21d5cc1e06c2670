/* Storing a reading's frames as a stack, and its times as a code sample. */
#include "tracer/record/readings.h"

#include "tracer/probe/reading.h"

/* A script's file is its module, which keeps each `main` apart in profiles and flame graphs. */
static uint32_t module_of(struct writer *writer, const struct reading_frame *frame)
{
	if (frame->kind != FRAME_SCRIPT || !frame->file)
		return 0;
	return writer_module(writer, frame->file, NULL, NULL, "script");
}

static uint32_t store_stack(struct writer *writer, struct cursor *frames)
{
	AUTO_VEC u32_vec ids = {};

	for (struct reading_frame frame; reading_next_frame(frames, &frame);) {
		struct frame_row row = {
			.function_id = writer_function(writer, frame.name,
						       module_of(writer, &frame)),
			.file_id = writer_string(writer, frame.file),
			.line = frame.line,
			.last_line = frame.last_line,
			.first_line = frame.first_line,
			.kind = frame.kind,
		};

		/* The writer takes the innermost first. */
		vec_splice(&ids, 0, 0, 1);
		ids.items[0] = writer_frame(writer, &row);
	}
	return writer_stack(writer, ids.items, ids.count);
}

void store_reading(struct rows *rows, const struct model *model, const struct event *event)
{
	struct process *process = map_get(&model->by_pid, event->pid);
	const struct thread *thread = map_get(&model->by_tid, event->tid);
	struct cursor reading = cursor_over(event->reading.bytes, event->reading.size);
	struct reading_times times = cursor_read(&reading, struct reading_times);

	if (process && !event->reading.size)
		process->readings_due = true;
	if (!process || reading.overrun)
		return;

	const struct exec *exec = process_exec(process);
	struct sample_row row = {
		.process_id = process->id,
		.exec_id = exec ? exec->id : 0,
		.thread_id = thread && thread->process == process ? thread->id : 0,
		.stack_id = store_stack(rows->writer, &reading),
		.time_ns = MAX(rows_time(rows, times.time_ns), 0),
		.weight = times.cpu_ns,
		.wall_ns = times.wall_ns,
	};

	writer_add_code_sample(rows->writer, &row);
}
