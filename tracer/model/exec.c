/* What one exec started. */
#include "tracer/model/exec.h"

#include "base/path.h"

#define SHORT_NAME_BYTES 15

struct exec *exec_create(uint32_t id, int64_t start_ns, int64_t cpu_before_ns,
			 const char *short_name)
{
	struct exec *exec = NEW(struct exec);

	*exec = (struct exec){ .references = 1,
			       .id = id,
			       .start_ns = start_ns,
			       .cpu_before_ns = cpu_before_ns,
			       .tool = xstrdup(short_name) };
	return exec;
}

struct exec *exec_share(struct exec *exec)
{
	if (exec)
		exec->references++;
	return exec;
}

void exec_release(struct exec *exec)
{
	if (!exec || --exec->references)
		return;
	free(exec->tool);
	free(exec->exe);
	free(exec->cwd);
	free(exec->argv_raw);
	free(exec->resolved_raw);
	free(exec->variables_raw);
	free(exec->response_files_raw);
	environment_deinit(&exec->environment);
	step_paths_deinit(&exec->paths);
	free(exec);
}

static void replace(char **field, const char *string)
{
	free(*field);
	*field = xstrdup(string);
}

void exec_note_mapping(struct exec *exec, const char *path)
{
	if (exec->exe || exec->found_running || *path != '/')
		return;
	exec->exe = xstrdup(path);
	if (!exec->described && exec->tool && strlen(exec->tool) == SHORT_NAME_BYTES &&
	    starts_with(path_base(path), exec->tool))
		replace(&exec->tool, path_base(path));
	exec->revision++;
}

static char *copy_raw(const char *raw, size_t size, size_t *copied_size)
{
	*copied_size = raw ? size : 0;
	return raw ? xmemdup(raw, size) : NULL;
}

struct invocation exec_invocation(const struct exec *exec)
{
	return (struct invocation){ exec->tool,
				    exec->exe,
				    exec->cwd,
				    exec->resolved_raw ?: exec->argv_raw,
				    exec->resolved_raw ? exec->resolved_size : exec->argv_size,
				    exec->variables_raw,
				    exec->variables_size };
}

static struct step_paths find_paths(const struct exec *exec, const struct exec *previous)
{
	struct invocation invocation = exec_invocation(exec);

	return toolchain_paths(&invocation, previous ? &previous->paths : NULL);
}

void exec_describe(struct exec *exec, const struct event_exec *told, const struct exec *previous)
{
	AUTO_FREE char *short_name = exec->tool;

	if (told->exe)
		replace(&exec->exe, told->exe);
	exec->argv_raw = copy_raw(told->argv_raw, told->argv_size, &exec->argv_size);
	exec->resolved_raw = copy_raw(told->resolved_raw, told->resolved_size,
				      &exec->resolved_size);
	exec->variables_raw = copy_raw(told->variables_raw, told->variables_size,
				       &exec->variables_size);
	exec->response_files_raw = copy_raw(told->response_files_raw, told->response_files_size,
					    &exec->response_files_size);
	environment_describe(&exec->environment, told, previous ? &previous->environment : NULL);
	exec->cwd = xstrdup(told->cwd);
	if (previous &&
	    tool_awaits_interpreter(previous->tool, previous->argv_raw, previous->argv_size))
		exec->tool = xstrdup(previous->tool);
	else
		exec->tool = tool_name(exec->argv_raw, exec->argv_size,
				       told->filename ?: short_name, exec->exe);
	exec->paths = find_paths(exec, previous);
	exec->described = true;
	exec->found_running = told->found_running;
	exec->read_ns = told->read_ns;
	exec->origins_follow = told->origins_follow;
	exec->revision++;
}
