/* Running an interpreter's probe once. */
#include "tracer/probe/script_stack.h"

#include "tracer/probe/reader.h"
#include "tracer/probe/threads.h"
#include "tracer/procfs/procfs.h"

static script_stack unpack(const struct text *reading)
{
	struct cursor frames = reading_frames(reading);
	script_stack stack = {};

	for (struct reading_frame frame; reading_next_frame(&frames, &frame);) {
		vec_splice(&stack, 0, 0, 1);
		stack.items[0] = (struct script_frame){ xstrdup(frame.name), xstrdup(frame.file),
							frame.line };
	}
	return stack;
}

static script_stack read_stack(const struct probe *probe, struct probed_process *process,
			       const struct probed_thread *thread)
{
	AUTO_FREE struct reader *reader = NEW(struct reader);
	script_stack stack = {};
	void *state = NULL;

	reader_turn_to(reader, process->pid);

	AUTO_ERROR struct error *error = reader_open(reader, probe, process, &state);

	if (state && !error)
		error = reader_read(reader, probe, state, thread, (struct reading_times){});
	if (!error)
		stack = unpack(&reader->reading);
	if (state)
		probe->close(state);
	reader_deinit(reader);
	return stack;
}

script_stack script_stack_read(pid_t pid, pid_t tid)
{
	AUTO_FREE struct event *event = procfs_read_exec(pid, true);
	const struct probe *probe = event ? probe_for(&event->exec) : NULL;
	struct probed_thread thread = {};

	if (!probe || !probe->read_thread || !probed_thread_identify(&thread, pid, tid))
		return (script_stack){};

	/* The directory in which it started is not known. */
	struct probed_process process = { .pid = pid,
					  .exe = event->exec.exe,
					  .argv_raw = event->exec.argv_raw,
					  .argv_size = event->exec.argv_size };

	return read_stack(probe, &process, &thread);
}

void script_stack_deinit(script_stack *stack)
{
	vec_for_each(frame, stack) {
		free(frame->function);
		free(frame->file);
	}
	vec_deinit(stack);
}
