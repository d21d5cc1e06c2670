/* Putting code at a new program's entry point that makes the same exec again. */
#include "tracer/capture/ptrace/program/second_exec.h"

#include <sys/stat.h>

#include "base/text.h"
#include "tracer/capture/ptrace/arch/arch.h"
#include "tracer/capture/ptrace/arch/request.h"
#include "tracer/capture/ptrace/tracee/file_facts.h"

/* Whether, for the process, `filename` is the binary that it runs rather than, say, a script. */
static bool names_own_binary(pid_t pid, const char *filename)
{
	AUTO_FREE char *named_path = xasprintf("/proc/%d/%s/%s", pid,
					       filename[0] == '/' ? "root" : "cwd", filename);
	struct stat exe, named;

	return !stat(path_of_program(pid).text, &exe) && !stat(named_path, &named) &&
	       exe.st_dev == named.st_dev && exe.st_ino == named.st_ino;
}

const char *second_exec_path(pid_t pid, const char *filename)
{
	return names_own_binary(pid, filename) ? filename : "/proc/self/exe";
}

/* The code goes into the process's private copy of its entry point, which the exec discards. */
bool second_exec_arrange(pid_t pid, const struct initial_stack *stack, const char *path)
{
	size_t path_size = strlen(path) + 1;
	struct stopped_thread thread;

	if (!arch_read_thread(pid, &thread) || thread.compat)
		return false;

	uint64_t path_address = thread.sp - roundup(path_size, sizeof(uintptr_t));

	return request_write(pid, path_address, path, path_size) &&
	       arch_set_exec_arguments(pid, path_address, stack->argv_address,
				       stack->envp_address) &&
	       request_write(pid, thread.pc, arch_exec_code, arch_exec_code_size);
}
