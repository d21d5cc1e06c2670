/*
 * Where bash is when it starts a process: ${BASH_SOURCE[0]} and $LINENO. site.h says what this code
 * may use.
 */
#pragma once

#include "tracer/probe/origin/site.h"

/* The offsets that all known releases share, by bash's names for its structures. */
enum {
	BASH_CONTEXT_TABLE = 32,
	BASH_TABLE_BUCKETS = 0,
	BASH_TABLE_SIZE = 8,
	BASH_BUCKET_NEXT = 0,
	BASH_BUCKET_DATA = 16,
	BASH_BUCKET_HASH = 24,
	BASH_VARIABLE_VALUE = 8,
	BASH_ELEMENT_INDEX = 0,
	BASH_ELEMENT_VALUE = 8,
	BASH_ELEMENT_NEXT = 16,
	BASH_ELEMENT_PREVIOUS = 24,
};

/* The bits of subshell_environment for $(...) and for <(...). */
#define BASH_IN_SUBSTITUTION (0x04 | 0x20)

#define FNV_SEED 2166136261u
#define FNV_PRIME 16777619u

SITE_FUNCTION bool bash_try_layout(struct site_program *program, __u32 version, const char *release,
				   __u8 array_head, __u32 hash_seed)
{
	program->bash = (struct bash_layout){ array_head, hash_seed };
	return site_is_release(version, release);
}

SITE_FUNCTION bool bash_choose_layout(struct site_reader *reader, struct site_program *program)
{
	__u32 version = site_u32(reader, site_pointer(reader, program->symbols[BASH_DIST_VERSION]));

	return bash_try_layout(program, version, "4.4", 24, 0) ||
	       bash_try_layout(program, version, "5.0", 32, FNV_SEED) ||
	       bash_try_layout(program, version, "5.1", 24, FNV_SEED) ||
	       bash_try_layout(program, version, "5.2", 16, FNV_SEED) ||
	       bash_try_layout(program, version, "5.3", 16, FNV_SEED);
}

/*
 * The head of the ring of elements of a global array, or 0. The head holds no value, and its index
 * is -1.
 */
SITE_FUNCTION __u64 bash_find_array(struct site_reader *reader, const struct site_program *program,
				    const char *name)
{
	__u64 context = site_pointer(reader, program->symbols[BASH_GLOBAL_VARIABLES]);
	__u64 table = site_pointer(reader, context + BASH_CONTEXT_TABLE);
	__u32 hash = program->bash.hash_seed;

	while (*name)
		hash = hash * FNV_PRIME ^ *name++;

	__u64 slot = hash & (site_u32(reader, table + BASH_TABLE_SIZE) - 1);
	__u64 buckets = site_pointer(reader, table + BASH_TABLE_BUCKETS);
	__u64 entry = site_find(reader, site_pointer(reader, buckets + slot * sizeof(buckets)),
				BASH_BUCKET_NEXT, BASH_BUCKET_HASH, hash);

	if (!entry)
		return 0;

	__u64 variable = site_pointer(reader, entry + BASH_BUCKET_DATA);
	__u64 array = site_pointer(reader, variable + BASH_VARIABLE_VALUE);
	__u64 head = site_pointer(reader, array + program->bash.array_head);

	return site_pointer(reader, head + BASH_ELEMENT_INDEX) == (__u64)-1 ? head : 0;
}

/*
 * `head` is that of BASH_SOURCE. Returns false where bash knows no line of a file: in a command
 * given with -c, or in a trap.
 */
SITE_FUNCTION bool bash_read_site(struct site_reader *reader, const struct site_program *program,
				  __u64 head, struct site_numbers *numbers)
{
	__u64 innermost = head ? site_pointer(reader, head + BASH_ELEMENT_NEXT) : 0;

	if (innermost == head || site_u32(reader, program->symbols[BASH_RUNNING_TRAP]))
		return false;
	site_keep_file(reader, site_pointer(reader, innermost + BASH_ELEMENT_VALUE),
		       program->symbols[BASH_WORKING_DIRECTORY]);
	numbers->line = site_u32(reader, program->symbols[BASH_LINE_NUMBER]);
	numbers->depth = 1 + site_u32(reader, site_pointer(reader, head + BASH_ELEMENT_PREVIOUS));
	numbers->in_substitution = site_u32(reader, program->symbols[BASH_SUBSHELL_ENVIRONMENT]) &
				   BASH_IN_SUBSTITUTION;
	return true;
}
