/*
 * The layout of GNU make's `struct file` and `struct dep`, for the recorder and for the programs of
 * the bpf capture alike.
 */
#pragma once

#include <linux/types.h>

/* The offsets that all known releases share. */
enum {
	FILE_NAME = 0,
	FILE_DEPS = 24,
	FILE_CMDS = 32,
	FILE_ALSO_MAKE = 48,
	FILE_PARENT = 96,
	FILE_LAST_MTIME = 112,
	FILE_MTIME_BEFORE_UPDATE = 120,
	FILE_FLAGS = 136,
	DEP_NEXT = 0,
};

/* Bits of a prerequisite's flags. Those that are changed and not order-only make up $?. */
enum { DEP_CHANGED = 1 << 8, DEP_ORDER_ONLY = 1 << 9 };

/* An ordinary timestamp is the seconds and 30 bits of nanoseconds, plus MTIME_FIRST_ORDINARY. */
enum { MTIME_UNKNOWN, MTIME_NONEXISTENT, MTIME_OLD, MTIME_FIRST_ORDINARY };
#define MTIME_NS_BITS 30

struct make_file_layout {
	__u8 dep_file, dep_flags; /* offsets */
	__u32 phony, intermediate; /* bits at FILE_FLAGS */
};

/* `minor` is the digit after "4.". Only ask about a release that origin/make_site.h knows. */
static inline __attribute__((always_inline)) struct make_file_layout make_file_layout(char minor)
{
	if (minor < '4')
		return (struct make_file_layout){ 16, 32, 1 << 13, 1 << 14 };
	return (struct make_file_layout){ 16, 40, 1 << 14, 1 << 15 };
}

#define MAKE_MINOR_OFFSET 2 /* in its version string */

/* What is read of a target or of one of its prerequisites. In a BPF record, its name follows. */
struct make_file {
	__u64 mtime, old_mtime; /* now, and before make began to update it */
	__u64 user_mtime; /* of an intermediate target: the old_mtime of the one that needs it */
	__u8 role; /* enum make_role */
	__u8 has_recipe, phony;
	__u8 unused[5];
};

enum make_role { MAKE_TARGET, MAKE_ALSO_MADE, MAKE_UNCHANGED, MAKE_CHANGED };

/* Each side reads 64 bits of make's memory in its own way. What cannot be read counts as zeros. */
typedef __u64 make_word_reader(void *context, __u64 address);

static inline __attribute__((always_inline)) struct make_file make_file_read(
	make_word_reader *read, void *context, __u64 address, struct make_file_layout layout,
	enum make_role role)
{
	__u64 flags = read(context, address + FILE_FLAGS);
	__u64 user = role == MAKE_TARGET && flags & layout.intermediate ?
			     read(context, address + FILE_PARENT) :
			     0;
	struct make_file file = { read(context, address + FILE_LAST_MTIME), .role = role };

	/* make moves the old timestamp aside once it has finished with a file. */
	file.old_mtime = read(context, address + FILE_MTIME_BEFORE_UPDATE) ?: file.mtime;
	if (user)
		file.user_mtime = read(context, user + FILE_MTIME_BEFORE_UPDATE) ?:
					  read(context, user + FILE_LAST_MTIME);
	file.has_recipe = !!read(context, address + FILE_CMDS);
	file.phony = !!(flags & layout.phony);
	return file;
}
