/* The programs that report which line of a makefile or bash script started a process. */
#pragma once

#include "tracer/capture/bpf/kernel/exports.h"
#include "tracer/capture/bpf/kernel/text.h"
#include "tracer/capture/bpf/kernel/verdicts.h"
#include "tracer/probe/origin/bash_site.h"
#include "tracer/probe/origin/make_site.h"

/* A binary at one address. A subshell has that of its parent, whose pages it may not have mapped.
 */
struct image {
	__u64 inode, start_code, end_code;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1024);
	__type(key, struct image);
	__type(value, struct site_program);
} site_programs SEC(".maps");

/*
 * The latest job of a make. make looks for ended jobs before it starts another, and by then has
 * listed this one.
 */
struct new_job {
	struct image image;
	__u32 pid, inner_pid;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1024);
	__type(key, __u64); /* make's task */
	__type(value, struct new_job);
} new_jobs SEC(".maps");

static __always_inline struct image current_image(void)
{
	struct mm_struct *mm = BPF_CORE_READ(current_task(), mm);

	return (struct image){ (__u64)BPF_CORE_READ(mm, exe_file, f_inode),
			       BPF_CORE_READ(mm, start_code), BPF_CORE_READ(mm, end_code) };
}

struct site_reader {
	enum draft_owner owner;
};

#define LOWEST_ADDRESS 4096
#define MAX_READ_ATTEMPTS 1024

struct word_read {
	__u64 address, value;
	bool is_wide;
};

static long try_word(__u32 attempt, struct word_read *read)
{
	if (read->is_wide)
		return !bpf_probe_read_user(&read->value, sizeof(__u64), (void *)read->address);
	return !bpf_probe_read_user(&read->value, sizeof(__u32), (void *)read->address);
}

/*
 * A page that is shared since a fork is unmapped for some microseconds while the kernel copies it,
 * which a read by the prober can bring about. So a failed read is tried again.
 */
__noinline __u64 read_word(__u64 address, __u32 is_wide)
{
	struct word_read read = { address, 0, is_wide };

	if (address >= LOWEST_ADDRESS)
		bpf_loop(MAX_READ_ATTEMPTS, try_word, &read, 0);
	return read.value;
}

SITE_PRIMITIVE __u64 site_pointer(struct site_reader *reader, __u64 address)
{
	return read_word(address, true);
}

SITE_PRIMITIVE __u32 site_u32(struct site_reader *reader, __u64 address)
{
	return read_word(address, false);
}

struct list_walk {
	__u64 element, next_offset, key_offset;
	__u32 key;
	bool found;
};

static long list_step(__u32 step, struct list_walk *walk)
{
	walk->found = site_u32(NULL, walk->element + walk->key_offset) == walk->key;
	if (!walk->found)
		walk->element = site_pointer(NULL, walk->element + walk->next_offset);
	return walk->found || !walk->element;
}

/* This and the next are global so that they are verified only once. */
__noinline __u64 find_in_list(__u64 first, __u64 next_offset, __u64 key_offset, __u32 key)
{
	struct list_walk walk = { first, next_offset, key_offset, key, false };

	bpf_loop(SITE_MAX_LIST, list_step, &walk, 0);
	return walk.found ? walk.element : 0;
}

__noinline int keep_string(__u32 owner, __u32 kind, __u64 address, __u32 size)
{
	struct draft *draft = draft_of(owner);

	if (!draft || size > STRING_BYTES)
		return 0;
	*draft_end(draft) = (char)kind;
	draft->used++;

	char *string = draft_end(draft);
	long length = bpf_probe_read_user_str(string, size, (void *)address);

	if (length < 0 && read_word(address, false))
		length = bpf_probe_read_user_str(string, size, (void *)address);
	if (draft_keep(draft, length))
		return *string;
	draft->used--;
	return 0;
}

SITE_PRIMITIVE __u64 site_find(struct site_reader *reader, __u64 first, __u8 next_offset,
			       __u8 key_offset, __u32 key)
{
	return find_in_list(first, next_offset, key_offset, key);
}

SITE_PRIMITIVE char site_keep(struct site_reader *reader, enum site_string kind, __u64 address,
			      __u32 size)
{
	return (char)keep_string(reader->owner, kind, address, size);
}

/* Returns where the site's numbers go, or NULL. */
static __always_inline struct site_numbers *begin_site(struct site_reader *reader, __u32 child_pid)
{
	struct draft *draft = draft_of(reader->owner);

	if (!draft || !begin_record(&draft->record.header, RECORD_ORIGIN, current_task()))
		return NULL;

	struct origin_piece *piece = (struct origin_piece *)draft->text;

	*piece = (struct origin_piece){ child_pid, (__u32)bpf_get_current_uid_gid(), {} };
	draft_clear(draft);
	draft_add_piece(draft, 0, sizeof(*piece));
	return &piece->numbers;
}

static __always_inline void send_site(struct site_reader *reader)
{
	struct draft *draft = draft_of(reader->owner);

	if (draft)
		draft_send(draft, false);
}

__noinline int current_tool(void)
{
	const void *name = BPF_CORE_READ(current_task(), mm, exe_file, f_path.dentry, d_name.name);
	char program[8] = {};

	bpf_probe_read_kernel_str(program, sizeof(program), name);
	return site_tool_named(program);
}

/* Adds the current task's program to `site_programs`. */
__noinline int open_program(__u32 tool)
{
	struct site_program program = {};
	struct image image = current_image();
	struct exports exports;
	struct site_symbols symbols = site_symbols_of(tool);

	exports_open(&exports, BPF_CORE_READ(current_task(), mm));
#pragma unroll
	for (__u32 symbol = 0; symbol < SITE_SYMBOL_COUNT; symbol++) {
		if (symbol < symbols.first || symbol >= symbols.end)
			continue;

		__u64 value = exports_find(exports.hash_table, exports.symbols,
					   shared.symbol_hashes[symbol]);

		if (!value)
			return 0;
		program.symbols[symbol] = exports.bias + value;
	}
	if (tool == SITE_MAKE ? make_choose_layout(NULL, &program) :
				bash_choose_layout(NULL, &program))
		program.tool = tool;
	bpf_map_update_elem(&site_programs, &image, &program, BPF_ANY);
	return 0;
}

/* The child's number in its parent's pid namespace. */
static __always_inline __u32 inner_pid_of(struct task_struct *child)
{
	__u64 level = BPF_CORE_READ(current_task(), thread_pid, level);
	struct upid *upid = pid_at_level(BPF_CORE_READ(child, thread_pid), level);

	return BPF_CORE_READ(upid, nr);
}

/* It comes after task_newtask, so the fork has been reported. */
SEC("raw_tp/sched_process_fork")
int origin_at_fork(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = current_task(), *child = (void *)context->args[1];
	struct site_reader reader = { DRAFT_FORK };
	__u32 pid = task_pid(child);
	__u32 tool = is_followed(pid) && pid == task_tid(child) ? current_tool() : SITE_NO_TOOL;

	if (!tool)
		return 0;

	struct image image = current_image();

	if (!bpf_map_lookup_elem(&site_programs, &image))
		open_program(tool);

	const struct site_program *program = bpf_map_lookup_elem(&site_programs, &image);
	struct site_numbers *numbers = begin_site(&reader, pid);

	if (!program || program->tool != tool || !numbers)
		return 0;
	if (tool == SITE_MAKE ?
		    make_read_call(&reader, program, numbers) :
		    bash_read_site(&reader, program,
				   bash_find_array(&reader, program, "BASH_SOURCE"), numbers)) {
		send_site(&reader);
	} else if (tool == SITE_MAKE) {
		struct new_job job = { image, pid, inner_pid_of(child) };

		bpf_map_update_elem(&new_jobs, &task, &job, BPF_NOEXIST);
	}
	return 0;
}

SEC("raw_tp/sched_process_wait")
int origin_at_wait(struct bpf_raw_tracepoint_args *context)
{
	struct site_reader reader = { DRAFT_WAIT };
	struct task_struct *task = current_task();
	const struct new_job *new_job = bpf_map_lookup_elem(&new_jobs, &task);

	if (!new_job)
		return 0;

	const struct site_program *program = bpf_map_lookup_elem(&site_programs, &new_job->image);
	__u64 job = program ? make_find_job(&reader, program, new_job->inner_pid) : 0;
	struct site_numbers *numbers = job ? begin_site(&reader, new_job->pid) : NULL;

	if (program && numbers) {
		make_read_job(&reader, program, job, numbers);
		send_site(&reader);
		send_verdict(reader.owner, program->symbols[MAKE_STARTING_DIRECTORY],
			     program->symbols[MAKE_VERSION_STRING],
			     site_pointer(&reader, job + program->job.file));
	}
	bpf_map_delete_elem(&new_jobs, &task);
	return 0;
}
