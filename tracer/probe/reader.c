/* Opening a process for a probe, and walking it. */
#include "tracer/probe/reader.h"

#include "tracer/procfs/procfs.h"
#include "tracer/procfs/task_memory.h"

#define WALKS_PER_READING 3

static size_t read_process(int64_t pid, uint64_t address, void *out, size_t size)
{
	return task_memory_read(pid, address, out, size);
}

static size_t read_process_in_place(int64_t pid, uint64_t address, void *out, size_t size)
{
	return task_memory_read_in_place(pid, address, out, size);
}

void reader_turn_to(struct reader *reader, pid_t pid)
{
	reader->memory.read = read_process;
	reader->memory.source = pid;
}

void reader_turn_to_running(struct reader *reader, const struct probe *probe, pid_t pid)
{
	reader_turn_to(reader, pid);
	if (probe->is_read_at_forks)
		reader->memory.read = read_process_in_place;
}

void reader_deinit(struct reader *reader)
{
	map_deinit(&reader->symbol_cache);
	vec_deinit(&reader->reading);
	make_verdicts_deinit(&reader->verdicts);
}

struct error *reader_open(struct reader *reader, const struct probe *probe,
			  struct probed_process *process, void **state)
{
	struct memory *memory = &reader->memory;
	AUTO_TEXT struct text auxv = {};
	AUTO_ERROR struct error *error = NULL;

	memory_begin_walk(memory);
	if (memory_require(memory, procfs_read(&auxv, process->pid, "auxv")))
		process->exports = exports_open(memory, &auxv, &reader->symbol_cache);
	if (memory_require(memory, process->exe))
		error = probe->open(process, state);
	if (!memory->failed)
		return TAKE_PTR(error);
	if (*state)
		probe->close(TAKE_PTR(*state));
	return NULL;
}

struct error *reader_read(struct reader *reader, const struct probe *probe, void *state,
			  const struct probed_thread *thread, struct reading_times times)
{
	for (int walk = 0; walk < WALKS_PER_READING; walk++) {
		memory_begin_walk(&reader->memory);
		reading_begin(&reader->reading, times);
		TRY(thread ? probe->read_thread(state, thread, &reader->reading) :
			     probe->read(state, &reader->reading));
		if (!reader->memory.failed)
			return NULL;
	}
	reading_begin(&reader->reading, times);
	return NULL;
}
