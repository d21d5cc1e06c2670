/* The program that reports opens, renames, links and deletes, as their system calls return. */
#pragma once

#include "tracer/capture/bpf/kernel/calls.h"
#include "tracer/capture/bpf/kernel/text.h"

static __always_inline struct file *file_of(__u32 fd)
{
	struct task_struct *task = current_task();
	struct fdtable *table = BPF_CORE_READ(task, files, fdt);
	__u64 file = 0;

	if (fd < BPF_CORE_READ(table, max_fds))
		bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + fd);
	return (struct file *)file;
}

/* Adds a call's path as two pieces: the directory from which the kernel resolved it, and itself. */
__noinline int draft_add_argument(__u32 piece, int directory_fd, __u64 string)
{
	struct draft *draft = draft_of(DRAFT_FILE);
	struct task_struct *task = current_task();
	struct fs_struct *fs = BPF_CORE_READ(task, fs);
	struct file *directory = file_of(directory_fd);
	char first = 0;

	if (!draft)
		return 0;
	bpf_probe_read_user(&first, 1, (void *)string);
	draft_add_path(DRAFT_FILE, piece,
		       first == '/'		? FIELD_ADDRESS(fs, root) :
		       directory_fd == AT_FDCWD ? FIELD_ADDRESS(fs, pwd) :
						  FIELD_ADDRESS(directory, f_path));
	draft_add_piece(draft, piece + 1,
			bpf_probe_read_user_str(draft_end(draft), STRING_BYTES, (void *)string));
	return 0;
}

static __always_inline bool draft_open(struct draft *draft, int fd)
{
	struct file *file = file_of(fd);
	unsigned int mode = BPF_CORE_READ(file, f_mode);

	/* A file made with O_TMPFILE has no name until it is linked. */
	if (BPF_CORE_READ(file, f_flags) & O_TMPFILE_BIT ||
	    (BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT) != S_IFREG ||
	    !(mode & (FMODE_READ | FMODE_WRITE)))
		return false;
	draft->record.header.type = mode & FMODE_WRITE ? RECORD_WRITE : RECORD_READ;
	draft_add_path(DRAFT_FILE, 0, FIELD_ADDRESS(file, f_path));
	return true;
}

static __always_inline bool draft_one_path(struct draft *draft, enum record_type type,
					   int directory_fd, __u64 string)
{
	draft->record.header.type = type;
	draft_add_argument(0, directory_fd, string);
	return true;
}

static __always_inline bool draft_change(struct draft *draft, enum call_kind kind, void *regs)
{
	enum record_type type = kind == CALL_LINK || kind == CALL_LINKAT ? RECORD_LINK :
									   RECORD_RENAME;
	__u64 arguments[CALL_ARGUMENTS];

	call_arguments(regs, arguments);
	switch (kind) {
	case CALL_UNLINK:
		return draft_one_path(draft, RECORD_DELETE, AT_FDCWD, arguments[0]);
	case CALL_UNLINKAT:
		return !(arguments[2] & AT_REMOVEDIR) &&
		       draft_one_path(draft, RECORD_DELETE, arguments[0], arguments[1]);
	case CALL_SYMLINK:
		return draft_one_path(draft, RECORD_SYMLINK, AT_FDCWD, arguments[1]);
	case CALL_SYMLINKAT:
		return draft_one_path(draft, RECORD_SYMLINK, arguments[1], arguments[2]);
	case CALL_RENAME:
	case CALL_LINK:
		draft_one_path(draft, type, AT_FDCWD, arguments[0]);
		draft_add_argument(2, AT_FDCWD, arguments[1]);
		return true;
	default:
		draft_one_path(draft, type, arguments[0], arguments[1]);
		draft_add_argument(2, arguments[2], arguments[3]);
		return true;
	}
}

SEC("raw_tp/sys_exit")
int file_call(struct bpf_raw_tracepoint_args *context)
{
	void *regs = (void *)context->args[0];
	long result = context->args[1];

	if (result < 0)
		return 0;

	enum call_kind kind = call_kind(regs, call_number(regs));

	if (kind == CALL_NONE || kind == CALL_EXIT)
		return 0;

	struct draft *draft = draft_of(DRAFT_FILE);

	if (!draft || !begin_record(&draft->record.header, RECORD_READ, current_task()))
		return 0;
	draft_clear(draft);
	if (kind == CALL_OPEN ? draft_open(draft, result) : draft_change(draft, kind, regs))
		draft_send(draft, false);
	return 0;
}
