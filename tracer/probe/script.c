/* The paths and frames of scripts. */
#include "tracer/probe/script.h"

#include "base/path.h"
#include "tracer/procfs/procfs.h"

static bool is_argument(const struct probed_process *process, const char *name)
{
	struct cursor arguments = cursor_over(process->argv_raw, process->argv_size);

	for (const char *argument; (argument = cursor_string(&arguments));)
		if (!strcmp(argument, name))
			return true;
	return false;
}

static bool has_kept_directory(const struct probed_process *process)
{
	AUTO_FREE char *cwd = procfs_link(process->pid, "cwd");

	return string_equal(cwd, process->cwd);
}

char *script_path(const struct probed_process *process, const char *name)
{
	bool is_certain = *name == '/' || is_argument(process, name) || has_kept_directory(process);

	return path_absolute(is_certain ? process->cwd : NULL, name) ?: xstrdup(name);
}

bool script_program_is(const char *program, const char *interpreter)
{
	if (!starts_with(program, interpreter))
		return false;

	char next = program[strlen(interpreter)];

	return !next || (next >= '0' && next <= '9');
}

bool script_add_frame(struct text *reading, size_t *depth, struct reading_frame frame)
{
	bool fits = ++*depth <= MAX_SCRIPT_FRAMES;

	reading_add_outer(reading,
			  fits ? frame : (struct reading_frame){ FRAME_SCRIPT, TRUNCATED_MARKER });
	return fits;
}

bool script_find_origin(const struct text *reading, bool (*is_library)(const char *file),
			struct text *file, uint32_t *line)
{
	struct cursor frames = reading_frames(reading);
	struct reading_frame origin = {};

	for (struct reading_frame frame; reading_next_frame(&frames, &frame);)
		if (frame.file && !is_library(frame.file))
			origin = frame;
	text_truncate(file, 0);
	text_add(file, origin.file ?: "");
	*line = origin.line;
	return origin.line;
}
