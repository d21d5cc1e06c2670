/* The program that reports an exec, with its arguments and its environment. */
#pragma once

#include "tracer/capture/bpf/kernel/exits.h"
#include "tracer/capture/bpf/kernel/text.h"

#define PIECE_BYTES 8192
#define MAX_STRING_PIECES 1024 /* the kernel allows 6 MiB */
#define EVERY_BYTE 0x0101010101010101ull

/* The arguments or the environment, which are sent in pieces. */
struct strings_walk {
	struct draft *draft;
	__u64 start, size;
	bool has_at_sign;
};

/* Looks at eight bytes at once. A few bytes past the end may raise a harmless false alarm. */
static long find_at_sign(__u32 index, struct strings_walk *walk)
{
	__u64 word = ((__u64 *)walk->draft->text)[index % (PIECE_BYTES / 8)] ^ '@' * EVERY_BYTE;

	if (!((word - EVERY_BYTE) & ~word & 0x80 * EVERY_BYTE))
		return 0;
	walk->has_at_sign = true;
	return 1;
}

/* The kernel has just written the strings to the new stack, so their pages are present. */
static long send_piece(__u32 index, struct strings_walk *walk)
{
	struct draft *draft = walk->draft;
	__u64 offset = (__u64)index * PIECE_BYTES;
	__u64 size = walk->size - offset;

	if (offset >= walk->size)
		return 1;
	barrier_var(size);
	if (size > PIECE_BYTES)
		size = PIECE_BYTES;
	if (bpf_probe_read_user(draft->text, size, (void *)(walk->start + offset))) {
		count_loss();
		return 1;
	}
	draft_clear(draft);
	draft_add_piece(draft, 0, size);
	draft->record.number = offset;
	if (draft->record.header.type == RECORD_ARGV)
		bpf_loop((size + 7) / 8, find_at_sign, walk, 0);
	return !draft_send(draft, false);
}

/*
 * Returns whether the strings hold an "@", which may name a response file. The function is global
 * so that it is verified only once.
 */
__noinline int send_strings(__u32 type, __u64 start, __u64 size)
{
	struct strings_walk walk = { draft_of(DRAFT_EXEC), start, size, false };

	if (!walk.draft)
		return false;
	walk.draft->record.header.type = type;
	bpf_loop(MAX_STRING_PIECES, send_piece, &walk, 0);
	return walk.has_at_sign;
}

SEC("raw_tp/sched_process_exec")
int exec_task(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = current_task();
	struct linux_binprm *binprm = (void *)context->args[2];
	struct draft *draft = draft_of(DRAFT_EXEC);

	if (!draft || !begin_record(&draft->record.header, RECORD_EXEC, task))
		return 0;

	struct mm_struct *mm = BPF_CORE_READ(task, mm);
	struct file *exe = BPF_CORE_READ(mm, exe_file);
	struct fs_struct *fs = BPF_CORE_READ(task, fs);
	__u64 argv = BPF_CORE_READ(mm, arg_start), argv_size = BPF_CORE_READ(mm, arg_end) - argv;
	__u64 environment = BPF_CORE_READ(mm, env_start);
	__u64 environment_size = BPF_CORE_READ(mm, env_end) - environment;

	if (draft->record.header.pid == shared.unstarted_pid)
		shared.unstarted_pid = 0;
	/* An exec leaves one thread, and the others' time with the process. */
	draft->record.cpu_ns = running_cpu_ns(task) +
			       BPF_CORE_READ(task, signal, sum_sched_runtime);
	send_strings(RECORD_ENVIRONMENT, environment,
		     environment_size > MAX_ENVIRONMENT_BYTES ? 0 : environment_size);

	/* A build may delete a response file within milliseconds, so it must be read at once. */
	bool urgent = send_strings(RECORD_ARGV, argv, argv_size);

	draft_clear(draft);
	draft->record.header.type = RECORD_EXEC;
	draft->record.number = argv_size;
	draft->record.environment_size = environment_size;
	draft_add_piece(draft, 0,
			bpf_probe_read_kernel_str(draft->text, STRING_BYTES,
						  BPF_CORE_READ(binprm, filename)));
	draft_add_path(DRAFT_EXEC, 1, FIELD_ADDRESS(exe, f_path));
	draft_add_path(DRAFT_EXEC, 2, FIELD_ADDRESS(fs, pwd));
	draft_send(draft, urgent);
	return 0;
}
