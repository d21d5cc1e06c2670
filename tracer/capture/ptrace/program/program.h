/* Telling the programs and libraries that tracing would change from the rest. */
#pragma once

#include "tracer/capture/ptrace/tracee/file_facts.h"
#include "tracer/capture/ptrace/tracee/tracee.h"

enum verdict {
	PROGRAM_UNJUDGED,
	PROGRAM_ORDINARY,
	PROGRAM_USES_PTRACE, /* a debugger or a tracer */
	PROGRAM_MINDS_PTRACE, /* it asks whether it is traced, or is a leak checker or an emulator
			       */
	PROGRAM_PRIVILEGED, /* setuid, setgid or with capabilities, which tracing withholds */
	PROGRAM_HIDDEN, /* it may be run but not read, and so it may be any of these */
};

/*
 * Reads the file, and so belongs in an errand. Privileges count only if `loses_privileges`: the
 * file is the program itself, and the recorder lacks CAP_SYS_PTRACE.
 */
enum verdict program_examine(const char *path, bool loses_privileges);

/* What was remembered of the file, or PROGRAM_UNJUDGED. */
enum verdict program_recall(const struct tracer *tracer, const struct file_facts *file);
void program_remember(struct tracer *tracer, const struct file_facts *file, enum verdict verdict);

/* Whether a library's name, or a list of them, holds a leak checker. NULL does not. */
bool names_sanitizer(const char *libraries);

/* Whether the recorder has CAP_SYS_PTRACE, with which its tracees gain privileges as usual. */
bool tracees_keep_privileges(void);
