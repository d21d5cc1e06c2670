/* Writing to a tracee's memory. */
#include "tracer/capture/ptrace/arch/request.h"

#include <string.h>
#include <sys/uio.h>

bool request_write(pid_t tid, uint64_t address, const void *bytes, size_t size)
{
	struct iovec ours = { (void *)bytes, size }, theirs = { (void *)address, size };

	if (process_vm_writev(tid, &ours, 1, &theirs, 1, 0) == (ssize_t)size)
		return true;
	/* That cannot write to code or grow a stack, and some seccomp filters deny it. */
	for (size_t done = 0; done < size; done += sizeof(uintptr_t)) {
		uintptr_t word = 0;

		memcpy(&word, (const char *)bytes + done, MIN(sizeof(word), size - done));
		if (ptrace_call(PTRACE_POKEDATA, tid, address + done, word))
			return false;
	}
	return true;
}
