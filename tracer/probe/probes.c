/* The table of probes. */
#include "tracer/probe/probe.h"

#include "base/path.h"

static const struct probe *const probes[] = {
	&gcc_probe,  &clang_probe,  &make_probe, &make_jobs_probe,
	&bash_probe, &python_probe, &perl_probe,
};

static const struct probe *probe_for_path(const char *path, const struct event_exec *exec)
{
	for (size_t i = 0; path && i < ARRAY_SIZE(probes); i++)
		if (probes[i]->wants(path_base(path), exec))
			return probes[i];
	return NULL;
}

/* The file name of a script is its own, and its first argument is then its interpreter. */
const struct probe *probe_for(const struct event_exec *exec)
{
	if (exec->exe)
		return probe_for_path(exec->exe, exec);
	return probe_for_path(exec->filename, exec) ?: probe_for_path(exec->argv_raw, exec);
}
