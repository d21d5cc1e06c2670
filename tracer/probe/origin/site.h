/*
 * A site is the place in a makefile or a bash script at which a process is started. It must be read
 * at the fork, so the walks of make_site.h and bash_site.h are compiled twice: into the recorder,
 * for ptrace, and into the programs of the bpf capture. This is all that they may use.
 */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

enum site_tool { SITE_NO_TOOL, SITE_MAKE, SITE_BASH };

/* The variables that the walks start from. site_reader.c has their names. */
enum site_symbol {
	MAKE_VERSION_STRING,
	MAKE_CHILDREN,
	MAKE_READING_FILE,
	MAKE_EXPANDING_VAR,
	MAKE_SHELL_FUNCTION_PID,
	MAKE_STARTING_DIRECTORY,
	BASH_DIST_VERSION,
	BASH_GLOBAL_VARIABLES,
	BASH_LINE_NUMBER,
	BASH_RUNNING_TRAP,
	BASH_SUBSHELL_ENVIRONMENT,
	BASH_WORKING_DIRECTORY,
	SITE_SYMBOL_COUNT
};

/* What differs between releases: offsets in make's `struct child`, and these in bash. */
struct make_job_layout {
	__u8 next, file, command_line, pid;
};

struct bash_layout {
	__u8 array_head; /* the offset in an ARRAY */
	__u32 hash_seed;
};

/* What has to be found only once in a process. It also holds for the subshells of that. */
struct site_program {
	__u64 symbols[SITE_SYMBOL_COUNT];
	struct make_job_layout job;
	struct bash_layout bash;
	__u32 tool; /* enum site_tool; SITE_NO_TOOL if its release is not known */
};

/* The strings of a site. Each is stored as this byte, its text and a NUL. */
enum site_string {
	SITE_FILE = 1,
	SITE_DIRECTORY, /* the working directory, if the file's name is relative */
	SITE_RULE,
	SITE_VARIABLE,
	SITE_RECIPE_TEXT,
	SITE_STRING_END
};

/* With the NUL. A name that fills its room may have been cut, and is dropped. */
#define SITE_NAME_BYTES 4096
#define SITE_RECIPE_TEXT_BYTES 64

/* What these mean is told at `struct event_origin`. */
struct site_numbers {
	__u32 line, recipe_index;
	__u32 depth, in_substitution;
};

#define SITE_MAX_LIST 4096

/* Each side defines the reader and its functions. Memory that cannot be read counts as zeros. */
struct site_reader;

#ifdef __bpf__
#define SITE_FUNCTION static inline __attribute__((always_inline))
#define SITE_PRIMITIVE SITE_FUNCTION
#else
#define SITE_FUNCTION static inline
#define SITE_PRIMITIVE extern
#endif

SITE_PRIMITIVE __u64 site_pointer(struct site_reader *reader, __u64 address);
SITE_PRIMITIVE __u32 site_u32(struct site_reader *reader, __u64 address);

/* The element of a linked list whose 32-bit member at `key_offset` is `key`, or 0. */
SITE_PRIMITIVE __u64 site_find(struct site_reader *reader, __u64 first, __u8 next_offset,
			       __u8 key_offset, __u32 key);

/* Adds a string to the site, cut to `size` bytes with its NUL. Returns its first byte. */
SITE_PRIMITIVE char site_keep(struct site_reader *reader, enum site_string kind, __u64 address,
			      __u32 size);

/* BPF has no strcmp. */
SITE_FUNCTION bool site_is_named(const char *program, const char *name)
{
	for (; *name; name++)
		if (*program++ != *name)
			return false;
	return !*program;
}

/* `program` is a name with no path. */
SITE_FUNCTION enum site_tool site_tool_named(const char *program)
{
	if (site_is_named(program, "make") || site_is_named(program, "gmake"))
		return SITE_MAKE;
	return site_is_named(program, "bash") ? SITE_BASH : SITE_NO_TOOL;
}

struct site_symbols {
	enum site_symbol first, end;
};

SITE_FUNCTION struct site_symbols site_symbols_of(enum site_tool tool)
{
	return tool == SITE_MAKE ? (struct site_symbols){ MAKE_VERSION_STRING, BASH_DIST_VERSION } :
				   (struct site_symbols){ BASH_DIST_VERSION, SITE_SYMBOL_COUNT };
}

/* `directory_symbol` is the address of the tool's pointer to its working directory. */
SITE_FUNCTION void site_keep_file(struct site_reader *reader, __u64 name, __u64 directory_symbol)
{
	if (name && site_keep(reader, SITE_FILE, name, SITE_NAME_BYTES) != '/')
		site_keep(reader, SITE_DIRECTORY, site_pointer(reader, directory_symbol),
			  SITE_NAME_BYTES);
}

/* `version` is the first four bytes of a string such as "4.4.1", and `release` is such as "4.4". */
SITE_FUNCTION bool site_is_release(__u32 version, const char *release)
{
	char after = (char)(version >> 24);

	return (version & 0xffffff) == (__u32)(release[0] | release[1] << 8 | release[2] << 16) &&
	       (!after || after == '.');
}
