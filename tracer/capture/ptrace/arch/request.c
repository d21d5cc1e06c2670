/* Writing to a tracee's memory. */
#include "tracer/capture/ptrace/arch/request.h"

#include <string.h>

#include "tracer/procfs/task_memory.h"

bool request_write(pid_t tid, uint64_t address, const void *bytes, size_t size)
{
	if (task_memory_write(tid, address, bytes, size))
		return true;
	/* A kernel may let only ptrace write to code, which takes a request for each word. */
	for (size_t done = 0; done < size; done += sizeof(uintptr_t)) {
		uintptr_t word = 0;

		memcpy(&word, (const char *)bytes + done, MIN(sizeof(word), size - done));
		if (ptrace_call(PTRACE_POKEDATA, tid, address + done, word))
			return false;
	}
	return true;
}
