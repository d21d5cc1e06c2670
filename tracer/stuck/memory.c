/* Measuring the memory of a live process. */
#include "tracer/stuck/memory.h"

#include <sys/syscall.h>

#include "base/units.h"

/*
 * procfs marks only the main thread's stack. glibc keeps each other thread's descriptor at the top
 * of its stack, and tells the kernel of a list head in it, which serves as an address inside.
 */
static int64_t address_in_stack(pid_t tid)
{
	void *head = NULL;
	size_t size;

	syscall(SYS_get_robust_list, tid, &head, &size);
	return (intptr_t)head;
}

/* Returns 0 for an address outside the mapping. */
static size_t bytes_left(const struct proc_mapping *mapping, uint64_t address)
{
	return address >= mapping->start && address < mapping->end ? mapping->end - address : 0;
}

/* `addresses` has one for each thread. */
static struct thread_snapshot *stack_owner(struct process_snapshot *process,
					   const i64_vec *addresses,
					   const struct proc_mapping *mapping)
{
	for (size_t i = 0; i < addresses->count; i++) {
		struct thread_snapshot *thread = &process->threads.items[i];

		if (thread->tid == process->pid ? !strcmp(mapping->path, "[stack]") :
						  bytes_left(mapping, addresses->items[i]))
			return thread;
	}
	return NULL;
}

/* It can be told only while the thread is not running. */
static int64_t stack_depth(pid_t tid, const struct proc_mapping *stack)
{
	struct proc_call call;

	return procfs_call(tid, &call) ? (int64_t)bytes_left(stack, call.sp) ?: UNKNOWN : UNKNOWN;
}

static int64_t size_in(const char *line)
{
	return strtoll(strchr(line, ':') + 1, NULL, 10) * KIB;
}

static void divide_mappings(struct process_snapshot *process, char *smaps)
{
	AUTO_VEC i64_vec addresses = {};
	struct proc_mapping mapping = {}, parsed; /* a failed parse may leave a part */
	struct thread_snapshot *owner = NULL;
	int64_t *total = &process->data_bytes;

	vec_for_each(thread, &process->threads)
		vec_push(&addresses, address_in_stack(thread->tid));
	for (char *line; (line = strsep(&smaps, "\n"));) {
		if (procfs_parse_mapping(line, &parsed)) {
			mapping = parsed;
			owner = stack_owner(process, &addresses, &mapping);
			total = owner ? &owner->stack_bytes : &process->data_bytes;
		} else if (owner && starts_with(line, "AnonHugePages:") && size_in(line)) {
			/* Such a stack's pages do not show how it grows. */
			owner->stack_bytes = stack_depth(owner->tid, &mapping);
			total = NULL;
		} else if (total && (starts_with(line, "Rss:") || starts_with(line, "Swap:"))) {
			*total = known_sum(*total, size_in(line));
		}
	}
}

void memory_measure(struct process_snapshot *process)
{
	AUTO_TEXT struct text smaps = {};
	struct proc_status status;
	struct thread_snapshot *first = process->threads.items;

	process->rss_bytes = process->data_bytes = UNKNOWN;
	if (!process->threads.count || !procfs_status(first->tid, &status))
		return;
	process->rss_bytes = status.rss_bytes;
	if (procfs_read(&smaps, first->tid, "smaps")) {
		divide_mappings(process, smaps.items);
		return;
	}
	/* Of another user's process, only these coarser figures are public. */
	process->data_bytes = status.data_bytes;
	if (first->tid == process->pid)
		first->stack_bytes = status.stack_bytes;
}

size_t memory_left_in_mapping(pid_t tid, uint64_t address)
{
	AUTO_TEXT struct text maps = {};
	char *rest = procfs_read(&maps, tid, "maps") ? maps.items : NULL;
	struct proc_mapping mapping;

	for (char *line; (line = strsep(&rest, "\n"));)
		if (procfs_parse_mapping(line, &mapping) && bytes_left(&mapping, address))
			return bytes_left(&mapping, address);
	return 0;
}
