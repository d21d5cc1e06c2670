/* Reading and writing the memory of another task. */
#include "tracer/procfs/task_memory.h"

#include <fcntl.h>
#include <sys/uio.h>

#include "base/alloc.h"
#include "base/cleanup.h"

static int open_memory(pid_t tid, int mode)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/mem", tid);

	return open(path, mode | O_CLOEXEC);
}

static ssize_t read_through_procfs(pid_t tid, uint64_t address, void *out, size_t size)
{
	AUTO_CLOSE int fd = open_memory(tid, O_RDONLY);

	return fd < 0 ? -1 : pread(fd, out, size, (off_t)address);
}

size_t task_memory_read(pid_t tid, uint64_t address, void *out, size_t size)
{
	struct iovec ours = { out, size }, theirs = { (void *)address, size };
	ssize_t got = process_vm_readv(tid, &ours, 1, &theirs, 1, 0);

	/* Some seccomp filters allow ptrace but not process_vm_readv. */
	if (got < 0 && (errno == EPERM || errno == ENOSYS))
		got = read_through_procfs(tid, address, out, size);
	return MAX(got, 0);
}

size_t task_memory_read_in_place(pid_t tid, uint64_t address, void *out, size_t size)
{
	ssize_t got = read_through_procfs(tid, address, out, size);

	/* CAP_SYS_PTRACE alone does not open the file of another user's task. */
	return got < 0 ? task_memory_read(tid, address, out, size) : (size_t)got;
}

bool task_memory_write(pid_t tid, uint64_t address, const void *bytes, size_t size)
{
	struct iovec ours = { (void *)bytes, size }, theirs = { (void *)address, size };

	if (process_vm_writev(tid, &ours, 1, &theirs, 1, 0) == (ssize_t)size)
		return true;

	/* That cannot write to code or grow a stack, and some seccomp filters deny it. */
	AUTO_CLOSE int fd = open_memory(tid, O_WRONLY);

	return fd >= 0 && pwrite(fd, bytes, size, (off_t)address) == (ssize_t)size;
}
