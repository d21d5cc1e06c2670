/* Putting together a text_record, which is too big for a program's stack. */
#pragma once

#include "tracer/capture/bpf/kernel/common.h"

#define TEXT_BYTES 16384 /* all pieces together */
#define STRING_BYTES 4096 /* PATH_MAX */
#define MAX_PATH_STEPS 4096

struct draft {
	__u64 used;
	struct text_record record;
	/* With the extra room, the verifier sees that a last string cannot overrun. */
	char text[TEXT_BYTES + STRING_BYTES];
};

/* One for each program: a program may be preempted by another, but never by itself. */
enum draft_owner { DRAFT_EXEC, DRAFT_FILE, DRAFT_FORK, DRAFT_WAIT, DRAFT_COUNT };

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, DRAFT_COUNT);
	__type(key, __u32);
	__type(value, struct draft);
} drafts SEC(".maps");

static __always_inline struct draft *draft_of(__u32 owner)
{
	return bpf_map_lookup_elem(&drafts, &owner);
}

static __always_inline void draft_clear(struct draft *draft)
{
	draft->used = 0;
	__builtin_memset(draft->record.sizes, 0, sizeof(draft->record.sizes));
}

static __always_inline char *draft_end(struct draft *draft)
{
	return draft->text + draft->used % TEXT_BYTES;
}

/* Keeps the `size` bytes that a helper wrote at the end, unless it failed or they overflow. */
static __always_inline bool draft_keep(struct draft *draft, long size)
{
	if (size <= 0 || draft->used + size >= TEXT_BYTES)
		return false;
	draft->used += size;
	return true;
}

static __always_inline void draft_add_piece(struct draft *draft, __u32 piece, long size)
{
	if (draft_keep(draft, size))
		draft->record.sizes[piece % MAX_PIECES] = size;
}

static __always_inline bool draft_send(struct draft *draft, bool urgent)
{
	return send_record(&draft->record, sizeof(draft->record) + draft->used % TEXT_BYTES,
			   urgent);
}

struct path_walk {
	struct draft *draft;
	struct vfsmount *vfsmount;
	struct dentry *dentry;
	bool arrived;
};

/* One step towards the recorder's root directory, or the top of another mount namespace. */
static long path_step(__u32 step, struct path_walk *walk)
{
	__u64 vfsmount_offset = bpf_core_field_offset(struct mount, mnt);
	struct vfsmount *vfsmount = walk->vfsmount;
	struct dentry *dentry = walk->dentry;

	if ((__u64)vfsmount == shared.root_mount && (__u64)dentry == shared.root_dentry) {
		walk->arrived = true;
	} else if (dentry == BPF_CORE_READ(vfsmount, mnt_root)) {
		struct mount *mount = (void *)vfsmount - vfsmount_offset;
		struct mount *parent = BPF_CORE_READ(mount, mnt_parent);

		walk->arrived = parent == mount;
		walk->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
		walk->vfsmount = (void *)parent + vfsmount_offset;
	} else {
		const unsigned char *name = BPF_CORE_READ(dentry, d_name.name);

		if (!draft_keep(walk->draft, bpf_probe_read_kernel_str(draft_end(walk->draft),
								       STRING_BYTES, name)))
			return 1;
		walk->dentry = BPF_CORE_READ(dentry, d_parent);
		walk->arrived = walk->dentry == dentry; /* in no directory, as a memfd is */
	}
	return walk->arrived;
}

/*
 * Adds the `struct path` at an address as a piece; the kernel lets no tracepoint call bpf_d_path.
 * The function is global, and takes only numbers, so that it is verified once for all its callers.
 */
__noinline int draft_add_path(__u32 owner, __u32 piece, __u64 address)
{
	struct path *path = (struct path *)address;
	struct path_walk walk = {
		.draft = draft_of(owner),
		.vfsmount = BPF_CORE_READ(path, mnt),
		.dentry = BPF_CORE_READ(path, dentry),
	};
	struct draft *draft = walk.draft;

	if (!draft || !walk.dentry)
		return 0;

	__u64 start = draft->used;

	bpf_loop(MAX_PATH_STEPS, path_step, &walk, 0);
	*draft_end(draft) = '\0';

	long size = draft->used + 1 - start;

	draft->used = start;
	draft_add_piece(draft, piece, walk.arrived ? size : 0);
	return 0;
}
