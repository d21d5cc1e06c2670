/*
 * Where GNU make is when it starts a process. site.h says what this code may use.
 *
 * A call of $(shell) is read at its fork. A job is not, since make lists a job only after the fork.
 * It stays listed under its pid until make has waited for it, and is looked up in between.
 */
#pragma once

#include "tracer/probe/origin/site.h"

/* The offsets that all known releases share, by make's names for its structures. */
enum {
	MAKE_FLOC_FILENM = 0,
	MAKE_FLOC_LINENO = 8,
	MAKE_FLOC_OFFSET = 16,
	MAKE_FILE_NAME = 0,
	MAKE_FILE_CMDS = 32,
	MAKE_COMMANDS_LINES = 32, /* `struct commands` begins with a floc */
	MAKE_VARIABLE_NAME = 0,
	MAKE_VARIABLE_FLOC = 16,
	MAKE_VARIABLE_LENGTH = 40,
};

SITE_FUNCTION bool make_try_layout(struct site_program *program, __u32 version, const char *release,
				   struct make_job_layout job)
{
	program->job = job;
	return site_is_release(version, release);
}

SITE_FUNCTION bool make_choose_layout(struct site_reader *reader, struct site_program *program)
{
	__u32 version = site_u32(reader,
				 site_pointer(reader, program->symbols[MAKE_VERSION_STRING]));

	return make_try_layout(program, version, "4.2", (struct make_job_layout){ 0, 8, 48, 64 }) ||
	       make_try_layout(program, version, "4.3",
			       (struct make_job_layout){ 32, 40, 72, 76 }) ||
	       make_try_layout(program, version, "4.4", (struct make_job_layout){ 32, 40, 72, 76 });
}

/* The floc that make is reading, or whose recipe or variable it is expanding; or 0. */
SITE_FUNCTION __u64 make_reading_floc(struct site_reader *reader,
				      const struct site_program *program)
{
	return site_pointer(reader, program->symbols[MAKE_READING_FILE]);
}

/* The innermost `struct variable` from a makefile that is being expanded, or 0. */
SITE_FUNCTION __u64 make_expanding_variable(struct site_reader *reader,
					    const struct site_program *program)
{
	__u64 holder = site_pointer(reader, program->symbols[MAKE_EXPANDING_VAR]);

	if (!holder || holder == program->symbols[MAKE_READING_FILE])
		return 0;
	return site_pointer(reader, holder) - MAKE_VARIABLE_FLOC;
}

SITE_FUNCTION void make_keep_floc(struct site_reader *reader, const struct site_program *program,
				  __u64 floc, __u32 recipe_index, struct site_numbers *numbers)
{
	site_keep_file(reader, site_pointer(reader, floc + MAKE_FLOC_FILENM),
		       program->symbols[MAKE_STARTING_DIRECTORY]);
	numbers->line = site_u32(reader, floc + MAKE_FLOC_LINENO);
	numbers->recipe_index = recipe_index;
	if (!recipe_index)
		return;

	__u64 lines = site_pointer(reader, floc + MAKE_COMMANDS_LINES);

	site_keep(reader, SITE_RECIPE_TEXT,
		  site_pointer(reader, lines + recipe_index * sizeof(lines)),
		  SITE_RECIPE_TEXT_BYTES);
}

/* At a fork: reads the site of a call of $(shell), or returns false since the child is a job. */
SITE_FUNCTION bool make_read_call(struct site_reader *reader, const struct site_program *program,
				  struct site_numbers *numbers)
{
	__u64 floc = make_reading_floc(reader, program);

	/* While make waits for one call, it goes on starting the later lines of recipes. */
	if (!floc || site_u32(reader, program->symbols[MAKE_SHELL_FUNCTION_PID]))
		return false;

	__u64 variable = make_expanding_variable(reader, program);

	if (variable) {
		site_keep(reader, SITE_VARIABLE,
			  site_pointer(reader, variable + MAKE_VARIABLE_NAME), SITE_NAME_BYTES);
		floc = variable + MAKE_VARIABLE_FLOC;
	}
	make_keep_floc(reader, program, floc,
		       variable ? 0 : site_u32(reader, floc + MAKE_FLOC_OFFSET), numbers);
	return true;
}

/* The `struct child` with this pid, which is in make's own pid namespace; or 0. */
SITE_FUNCTION __u64 make_find_job(struct site_reader *reader, const struct site_program *program,
				  __u32 pid)
{
	return site_find(reader, site_pointer(reader, program->symbols[MAKE_CHILDREN]),
			 program->job.next, program->job.pid, pid);
}

/* The job's process must not have been waited for, since make then goes on to the next line. */
SITE_FUNCTION void make_read_job(struct site_reader *reader, const struct site_program *program,
				 __u64 job, struct site_numbers *numbers)
{
	__u64 file = site_pointer(reader, job + program->job.file);
	__u32 lines_begun = site_u32(reader, job + program->job.command_line);

	site_keep(reader, SITE_RULE, site_pointer(reader, file + MAKE_FILE_NAME), SITE_NAME_BYTES);
	make_keep_floc(reader, program, site_pointer(reader, file + MAKE_FILE_CMDS),
		       lines_begun - 1, numbers);
}
