/* Reporting why make runs a job: its target's old date, and the prerequisites that have changed. */
#pragma once

#include "tracer/capture/bpf/kernel/text.h"
#include "tracer/probe/make_file.h"

#define MAX_PREREQUISITES 4096
/* Only so many of the others are sent, for their contents. A dependency file lists the rest. */
#define MAX_UNCHANGED_PREREQUISITES 32

struct dep_walk {
	__u64 dep;
	__u32 owner, minor, role;
};

static __always_inline __u64 read_make_word(void *context, __u64 address)
{
	return read_user(__u64, address);
}

/* Returns 0 if there is no more room. It is global so that it is verified only once. */
__noinline int keep_make_file(__u32 owner, __u64 address, __u32 minor, __u32 role)
{
	struct draft *draft = draft_of(owner);

	if (!draft)
		return 0;

	struct make_file file = make_file_read(read_make_word, NULL, address,
					       make_file_layout((char)minor), role);
	const void *name = (void *)read_user(__u64, address + FILE_NAME);
	char *end = draft_end(draft);

	__builtin_memcpy(end, &file, sizeof(file));

	long size = bpf_probe_read_user_str(end + sizeof(file), STRING_BYTES - sizeof(file), name);

	return size > 0 && draft_keep(draft, (long)sizeof(file) + size);
}

static long dep_step(__u32 step, struct dep_walk *walk)
{
	struct make_file_layout layout = make_file_layout((char)walk->minor);
	__u64 dep = walk->dep;

	if (!dep)
		return 1;

	__u32 flags = read_user(__u32, dep + layout.dep_flags), role = walk->role;

	walk->dep = read_user(__u64, dep + DEP_NEXT);
	if (role != MAKE_ALSO_MADE && flags & DEP_CHANGED)
		role = MAKE_CHANGED;
	if (flags & DEP_ORDER_ONLY ||
	    (role == MAKE_UNCHANGED && step >= MAX_UNCHANGED_PREREQUISITES))
		return 0;
	return !keep_make_file(walk->owner, read_user(__u64, dep + layout.dep_file), walk->minor,
			       role);
}

/* `directory` and `version` are the addresses of make's variables, and `file` that of the target.
 */
__noinline int send_verdict(__u32 owner, __u64 directory, __u64 version, __u64 file)
{
	struct draft *draft = draft_of(owner);
	__u32 minor = read_user(__u8, read_user(__u64, version) + MAKE_MINOR_OFFSET);

	if (!draft || !begin_record(&draft->record.header, RECORD_VERDICT, current_task()))
		return 0;
	draft_clear(draft);
	draft->record.number = (__u32)bpf_get_current_uid_gid();
	if (!draft_keep(draft, bpf_probe_read_user_str(draft_end(draft), STRING_BYTES,
						       (void *)read_user(__u64, directory))) ||
	    !keep_make_file(owner, file, minor, MAKE_TARGET))
		return 0;

	struct dep_walk walk = { read_user(__u64, file + FILE_ALSO_MAKE), owner, minor,
				 MAKE_ALSO_MADE };

	bpf_loop(MAX_PREREQUISITES, dep_step, &walk, 0);
	walk = (struct dep_walk){ read_user(__u64, file + FILE_DEPS), owner, minor,
				  MAKE_UNCHANGED };
	bpf_loop(MAX_PREREQUISITES, dep_step, &walk, 0);
	draft_send(draft, false);
	return 0;
}
