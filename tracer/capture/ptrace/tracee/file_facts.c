/* statx, told to make do with what is cached. */
#include "tracer/capture/ptrace/tracee/file_facts.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <xxhash.h>

struct proc_path path_of_descriptor(pid_t tid, int fd)
{
	struct proc_path path;

	snprintf(path.text, sizeof(path.text), "/proc/%d/fd/%d", tid, fd);
	return path;
}

struct proc_path path_of_program(pid_t pid)
{
	struct proc_path path;

	snprintf(path.text, sizeof(path.text), "/proc/%d/exe", pid);
	return path;
}

bool file_facts_read(const char *path, struct file_facts *facts)
{
	struct statx file;

	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &file))
		return false;

	uint64_t identity[] = { file.stx_dev_major,    file.stx_dev_minor, file.stx_ino,
				file.stx_size,	       file.stx_mode,	   file.stx_ctime.tv_sec,
				file.stx_ctime.tv_nsec };

	*facts = (struct file_facts){ file.stx_mode,
				      makedev(file.stx_rdev_major, file.stx_rdev_minor),
				      file.stx_ino, XXH3_64bits(identity, sizeof(identity)) };
	return true;
}
