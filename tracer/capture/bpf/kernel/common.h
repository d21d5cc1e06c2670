/* What all the programs use: who is followed, under which pid, and the ring to the recorder. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "tracer/capture/bpf/kernel/types.h"
#include "tracer/capture/bpf/records.h"

#define FIELD_ADDRESS(pointer, field) ((__u64)(pointer) + bpf_core_field_offset((pointer)->field))

struct shared shared;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

/*
 * Whether each pid of the recorder's namespace is followed. Every fork writes its child's bit, so a
 * reused pid inherits nothing; and unlike a hash table, this is never full.
 */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, FOLLOWED_WORDS);
	__type(key, __u32);
	__type(value, __u64);
} followed SEC(".maps");

static __always_inline struct task_struct *current_task(void)
{
	return (struct task_struct *)bpf_get_current_task();
}

static __always_inline struct upid *pid_at_level(struct pid *pid, __u64 level)
{
	return (void *)pid + bpf_core_field_offset(struct pid, numbers) +
	       level * bpf_core_type_size(struct upid);
}

/* The number by which the recorder knows a pid, or 0 if it cannot see it. */
static __always_inline __u32 pid_number(struct pid *pid)
{
	struct upid *upid = pid_at_level(pid, shared.pid_level);

	if (BPF_CORE_READ(pid, level) < shared.pid_level ||
	    (__u64)BPF_CORE_READ(upid, ns) != shared.pid_namespace)
		return 0;
	return BPF_CORE_READ(upid, nr);
}

static __always_inline __u32 task_pid(struct task_struct *task)
{
	return pid_number(BPF_CORE_READ(task, signal, pids[1]));
}

static __always_inline __u32 task_tid(struct task_struct *task)
{
	return pid_number(BPF_CORE_READ(task, thread_pid));
}

static __always_inline __u64 *followed_word(__u32 pid)
{
	__u32 index = pid / 64;

	return bpf_map_lookup_elem(&followed, &index);
}

static __always_inline bool is_followed(__u32 pid)
{
	const __u64 *word = followed_word(pid);

	return word && *word >> pid % 64 & 1;
}

static __always_inline void set_followed(__u32 pid, bool follow)
{
	__u64 *word = followed_word(pid), bit = 1ull << pid % 64;

	if (word && follow)
		__sync_fetch_and_or(word, bit);
	else if (word)
		__sync_fetch_and_and(word, ~bit);
}

/* Fills in the header of a record about the task, unless that is not followed. */
static __always_inline bool begin_record(struct record_header *header, enum record_type type,
					 struct task_struct *task)
{
	__u32 pid = task_pid(task);

	if (!is_followed(pid))
		return false;
	*header = (struct record_header){
		.time_ns = bpf_ktime_get_ns(),
		.process = (__u64)BPF_CORE_READ(task, signal),
		.pid = pid,
		.tid = task_tid(task),
		.type = type,
	};
	return true;
}

static __always_inline void count_loss(void)
{
	__sync_fetch_and_add(&shared.lost, 1);
}

/* The recorder reads the ring at intervals, and is woken only if that will not do. */
static __always_inline bool send_record(void *record, __u64 size, bool urgent)
{
	bool wake = urgent || shared.wake_on_next ||
		    bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) + size > shared.wake_bytes;

	if (wake)
		shared.wake_on_next = false;
	if (!bpf_ringbuf_output(&ring, record, size, wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
		return true;
	count_loss();
	return false;
}

static __always_inline bool send(void *record, __u64 size)
{
	return send_record(record, size, false);
}
