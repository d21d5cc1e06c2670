/* The probe of clang, which exports no state. It reads the trace that -ftime-trace leaves. */
#include "base/escape.h"
#include "base/path.h"
#include "base/units.h"
#include "toolchain/toolchain.h"
#include "toolchain/tools.h"
#include "tracer/probe/clang/readings.h"

#define TRACE_OPTION "-ftime-trace"
#define MAX_TRACE_MIB 256

/* What follows the last -ftime-trace: nothing, or "=PATH". NULL if there is none. */
static const char *trace_option(const char *argv_raw, size_t size)
{
	const char *rest = NULL;

	argv_for_each(argument, argv_raw, size)
		if (starts_with(argument, TRACE_OPTION) &&
		    strchr("=", argument[strlen(TRACE_OPTION)]))
			rest = argument + strlen(TRACE_OPTION);
	return rest;
}

static bool clang_wants(const char *program, const struct event_exec *exec)
{
	return trace_option(exec->argv_raw, exec->argv_size) &&
	       string_equal(tool_family(program), "clang");
}

/* The object file, even if it is a temporary one. The caller frees it. */
static char *output_path(const struct probed_process *process)
{
	const char *previous = "";

	argv_for_each(argument, process->argv_raw, process->argv_size)
		if (!strcmp(TAKE(previous, argument), "-o"))
			return path_absolute(process->cwd, argument);

	AUTO(step_paths_deinit)
	struct step_paths paths =
		toolchain_paths(&(struct invocation){ .tool = "clang",
						      .argv_raw = process->argv_raw,
						      .argv_size = process->argv_size,
						      .cwd = process->cwd },
				NULL);

	return TAKE_PTR(paths.output);
}

/* The trace is the file that the option names, or else is named after the object file. */
static bool read_trace(const struct probed_process *process, struct text *json)
{
	const char *rest = trace_option(process->argv_raw, process->argv_size);
	AUTO_FREE char *given = *rest ? path_absolute(process->cwd, rest + 1) : NULL;
	AUTO_FREE char *output = output_path(process);
	size_t limit = MAX_TRACE_MIB * MIB;

	if (given && workload_file_read(&process->rights, given, limit, json))
		return true;
	if (!output)
		return false;

	char *suffix = strrchr(path_base(output), '.');

	if (suffix)
		*suffix = '\0';

	AUTO_FREE char *path = given ? xasprintf("%s/%s.json", given, path_base(output)) :
				       xasprintf("%s.json", output);

	return workload_file_read(&process->rights, path, limit, json);
}

/* A link or a failed compile leaves no trace, and a driver's may be that of a child. */
static struct error *clang_read_afterwards(const struct probed_process *process, double cpu_share)
{
	AUTO_TEXT struct text json = {};
	AUTO(clang_trace_deinit) struct clang_trace trace = {};

	if (!read_trace(process, &json))
		return NULL;
	if (json.count >= MAX_TRACE_MIB * MIB)
		return error_new("a trace of clang's was not read, since it has over %d MiB; raise "
				 "-ftime-trace-granularity",
				 MAX_TRACE_MIB);
	if (clang_trace_parse(text_string(&json), json.count, &trace) && trace.pid == process->pid)
		clang_post_readings(process, &trace, cpu_share);
	return NULL;
}

const struct probe clang_probe = { clang_wants, .read_afterwards = clang_read_afterwards };
