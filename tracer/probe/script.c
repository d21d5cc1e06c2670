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

bool script_add_caller(struct text *reading, size_t *depth, const char *function, const char *file,
		       uint32_t line)
{
	bool fits = ++*depth <= MAX_SCRIPT_FRAMES;

	reading_add_outer(reading,
			  fits ? (struct reading_frame){ FRAME_SCRIPT, function, file, line } :
				 (struct reading_frame){ FRAME_SCRIPT, TRUNCATED_MARKER });
	return fits;
}
