/* Decoding perf records, as perf_event_open(2) lays them out. */
#include "tracer/capture/perf/record.h"

#include <sys/sysmacros.h>

#include "base/cursor.h"

/* Years of records. Sums of larger counts could overflow. */
#define MAX_CREDIBLE_LOSS (1ull << 40)

static void read_task(struct cursor *body, struct event *event)
{
	event->pid = cursor_read(body, pid_t);
	event->tid = cursor_read(body, pid_t);
}

static void read_id(struct cursor *body, struct record_format format, struct event *event)
{
	read_task(body, event);
	event->time_ns = (int64_t)(cursor_read(body, uint64_t) + format.clock_offset_ns);
}

static const uint64_t *read_words(struct cursor *body, uint64_t count)
{
	return cursor_take(body, MIN(count, UINT32_MAX) * sizeof(uint64_t));
}

/* Each part of the chain opens with a marker. The kernel's part, if any, comes first. */
static void read_call_chain(struct cursor *body, struct event_sample *sample)
{
	uint64_t count = cursor_read(body, uint64_t), user_at = 0;
	const uint64_t *pcs = read_words(body, count);

	if (!pcs)
		return;
	while (user_at < count && pcs[user_at] != (uint64_t)PERF_CONTEXT_USER)
		user_at++;
	if (user_at > 1 && pcs[0] == (uint64_t)PERF_CONTEXT_KERNEL) {
		sample->kernel_pcs = pcs + 1;
		sample->kernel_count = user_at - 1;
	}
	/* The user's part starts with the program counter itself. */
	if (user_at + 2 < count) {
		sample->frame_pointer_pcs = pcs + user_at + 2;
		sample->frame_pointer_count = count - user_at - 2;
	}
}

static void read_user_state(struct cursor *body, struct event_sample *sample)
{
	uint64_t abi = cursor_read(body, uint64_t);
	const uint64_t *registers = abi ? read_words(body, PERF_REGISTER_COUNT) : NULL;

	if (registers) {
		registers_from_perf(&sample->registers, registers);
		sample->has_registers = true;
		sample->compat = abi == PERF_SAMPLE_REGS_ABI_32;
	}

	/* The record has room for the whole limit, of which the kernel filled only a part. */
	uint64_t reserved = cursor_read(body, uint64_t);

	if (!reserved)
		return;
	sample->stack = cursor_take(body, reserved);

	uint64_t filled = cursor_read(body, uint64_t);

	body->overrun |= filled > reserved;
	sample->stack_size = filled;
	sample->stack_full = filled == reserved;
}

static void read_sample(struct cursor *body, struct record_format format, struct event *event)
{
	event->type = EVENT_SAMPLE;
	read_id(body, format, event);
	event->sample = (struct event_sample){ .weight = cursor_read(body, int64_t) };
	read_words(body, format.read_words);
	read_call_chain(body, &event->sample);
	read_user_state(body, &event->sample);
}

static void read_fork_or_exit(struct cursor *body, bool is_fork, struct event *event)
{
	event->pid = cursor_read(body, pid_t);
	event->fork.parent_pid = cursor_read(body, pid_t);
	event->tid = cursor_read(body, pid_t);
	event->fork.parent_tid = cursor_read(body, pid_t);
	event->type = is_fork ? EVENT_FORK : EVENT_THREAD_EXIT;
	if (!is_fork)
		event->thread_exit = THREAD_EXIT_UNKNOWN;
}

static void read_mapping(struct cursor *body, struct event *event)
{
	struct mapped_file *map = &event->map;

	event->type = EVENT_MAP;
	read_task(body, event);
	*map = (struct mapped_file){ .time_ns = event->time_ns };
	map->start = cursor_read(body, uint64_t);
	map->size = cursor_read(body, uint64_t);
	map->file_offset = cursor_read(body, uint64_t);

	uint32_t major = cursor_read(body, uint32_t);
	uint32_t minor = cursor_read(body, uint32_t);

	map->device = makedev(major, minor);
	map->inode = cursor_read(body, uint64_t);
	map->inode_generation = cursor_read(body, uint64_t);
	cursor_take(body, 2 * sizeof(uint32_t)); /* protection and flags */
	map->path = cursor_string(body);
	if (map->path && !strcmp(map->path, "//anon"))
		map->path = "";
}

static void read_count(struct cursor *body, struct event *event)
{
	event->type = EVENT_COUNTER;
	read_task(body, event);
	event->counter = (struct event_counter){ .value = cursor_read(body, int64_t) };
	event->counter.enabled_ns = cursor_read(body, int64_t);
	event->counter.running_ns = cursor_read(body, int64_t);
}

/* Returns false for a type that means nothing to us. */
static bool read_other(struct cursor *body, struct perf_event_header header, struct event *event)
{
	switch (header.type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		read_fork_or_exit(body, header.type == PERF_RECORD_FORK, event);
		return true;
	case PERF_RECORD_COMM:
		event->type = header.misc & PERF_RECORD_MISC_COMM_EXEC ? EVENT_EXEC_BEGIN :
									 EVENT_RENAME;
		read_task(body, event);
		event->name = cursor_string(body);
		return true;
	case PERF_RECORD_MMAP2:
		read_mapping(body, event);
		return true;
	case PERF_RECORD_READ:
		read_count(body, event);
		return true;
	case PERF_RECORD_SWITCH:
		/* A thread that was preempted is still runnable: its wait ends as it begins. */
		event->type = EVENT_RESUME;
		event->preempted = header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
		return event->preempted || !(header.misc & PERF_RECORD_MISC_SWITCH_OUT);
	case PERF_RECORD_LOST:
		event->type = EVENT_LOST;
		cursor_take(body, sizeof(uint64_t)); /* the id of the event */
		event->lost = cursor_read(body, int64_t);
		return true;
	case PERF_RECORD_THROTTLE:
		event->type = EVENT_NOTE;
		event->note.kind = NOTE_THROTTLED;
		event->note.message = "the kernel throttled sampling, so some samples are missing; "
				      "lower -F";
		return true;
	default:
		return false;
	}
}

enum record_result record_decode(const void *record, size_t size, struct record_format format,
				 struct event *event)
{
	const size_t id_size = 2 * sizeof(pid_t) + sizeof(int64_t);
	struct cursor body = cursor_over(record, size);
	struct perf_event_header header = cursor_read(&body, struct perf_event_header);

	*event = (struct event){};
	if (body.left < id_size)
		return RECORD_DAMAGED;
	if (header.type == PERF_RECORD_SAMPLE) {
		read_sample(&body, format, event);
	} else {
		body.left -= id_size;
		read_id(&(struct cursor){ body.at + body.left, id_size }, format, event);
		if (!read_other(&body, header, event))
			return RECORD_IGNORED;
	}
	if (body.overrun)
		return RECORD_DAMAGED;
	if (event->type == EVENT_LOST && (uint64_t)event->lost > MAX_CREDIBLE_LOSS)
		return RECORD_DAMAGED;
	/* A task that has been reaped has the number -1 for its last few instructions. */
	if (event->type != EVENT_LOST && (event->pid <= 0 || event->tid <= 0))
		return RECORD_IGNORED;
	return RECORD_EVENT;
}
