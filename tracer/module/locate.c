/* The ways to a mapped file, and the checks that what they lead to is that file. */
#include "tracer/module/locate.h"

#include <inttypes.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "tracer/module/image.h"
#include "tracer/procfs/procfs.h"

static bool later_than(struct timespec stamp, int64_t realtime_ns)
{
	struct timespec limit = timespec_from_ns(realtime_ns);

	return stamp.tv_sec != limit.tv_sec ? stamp.tv_sec > limit.tv_sec :
					      stamp.tv_nsec > limit.tv_nsec;
}

/* A future time comes from a file server's clock or from `touch`, and says nothing. */
static bool is_after_mapping(struct timespec stamp, const struct mapped_file *mapping)
{
	int64_t now_ns = clock_read_ns(CLOCK_REALTIME);

	return mapping->time_ns &&
	       later_than(stamp, now_ns - (clock_now_ns() - mapping->time_ns)) &&
	       !later_than(stamp, now_ns);
}

bool locate_was_rewritten(const struct mapped_file *mapping, const struct stat *status)
{
	return is_after_mapping(status->st_mtim, mapping) &&
	       is_after_mapping(status->st_ctim, mapping);
}

/*
 * Before Linux 6.12, perf reports the device and inode of the overlay's upper file, while stat
 * gives a file that was copied up the number of the lower one. From 6.8 on, nothing relates the
 * two. But a rename or a link moves the change time, so an older one shows that the path has led to
 * this file all along.
 */
static bool may_be_copied_up(const struct mapped_file *mapping, const struct candidate_file *file)
{
	/* Only perf gives a generation, and only its times are those of the mapping itself. */
	bool is_from_perf = mapping->inode_generation && mapping->time_ns;

	return is_from_perf && file->file_system == ON_OVERLAYFS && file->in_process_root &&
	       file->status.st_dev != mapping->device &&
	       !is_after_mapping(file->status.st_ctim, mapping);
}

/* An overlay may put the number of the layer in the high bits of the inode's. */
static bool has_mapped_inode(const struct mapped_file *mapping, const struct stat *status)
{
	return (uint32_t)status->st_ino == (uint32_t)mapping->inode;
}

/* Before Linux 6.8, `maps` too has the upper file's numbers. A mapping of our own tells them. */
static bool is_alike_when_mapped(const struct mapped_file *mapping, int fd)
{
	void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	AUTO_TEXT struct text maps = {};
	struct proc_mapping ours;

	if (page == MAP_FAILED)
		return false;
	procfs_read(&maps, getpid(), "maps");
	munmap(page, 1);
	for (char *rest = maps.items, *line; (line = strsep(&rest, "\n"));)
		if (procfs_parse_mapping(line, &ours) && ours.start == (uintptr_t)page)
			return ours.device == mapping->device && ours.inode == mapping->inode;
	return false;
}

bool locate_is_mapped_file(const struct mapped_file *mapping, const struct candidate_file *file)
{
	if (!has_mapped_inode(mapping, &file->status) && !file->is_alike_when_mapped)
		return may_be_copied_up(mapping, file);
	/* On overlayfs and btrfs, stat reports another device than a mapping of the file has. */
	if (file->status.st_dev != mapping->device && file->file_system == ON_OTHER &&
	    !file->in_process_root)
		return false;
	/* ext4 gives a deleted file's inode number to the next new file, with a new generation. */
	if (mapping->inode_generation && file->generation &&
	    (uint32_t)file->generation != (uint32_t)mapping->inode_generation)
		return false;
	return !locate_was_rewritten(mapping, &file->status);
}

/* Takes over the descriptor, which may be -1. */
static int keep_if_mapped(int opened_fd, bool in_process_root, const struct mapped_file *mapping,
			  const struct stat *status)
{
	AUTO_CLOSE int fd = opened_fd;
	struct statfs file_system;
	long generation = 0;

	if (fd < 0)
		return -1;

	struct candidate_file file = { *status, ON_OTHER, .in_process_root = in_process_root };

	if (status->st_dev != mapping->device && !fstatfs(fd, &file_system)) {
		if (file_system.f_type == OVERLAYFS_SUPER_MAGIC)
			file.file_system = ON_OVERLAYFS;
		else if ((uint32_t)file_system.f_type == BTRFS_SUPER_MAGIC)
			file.file_system = ON_BTRFS;
	}
	if (file.file_system == ON_OVERLAYFS && !has_mapped_inode(mapping, status))
		file.is_alike_when_mapped = is_alike_when_mapped(mapping, fd);
	if (mapping->inode_generation && !ioctl(fd, FS_IOC_GETVERSION, &generation))
		file.generation = generation;
	return locate_is_mapped_file(mapping, &file) ? TAKE_FD(fd) : -1;
}

int locate_by_name(const struct mapped_file *mapping, struct stat *status)
{
	if (stat(mapping->path, status) || !has_mapped_inode(mapping, status))
		return -1;
	return keep_if_mapped(open_regular(mapping->path, status), false, mapping, status);
}

int locate_through_process(const struct process_rights *rights, const struct mapped_file *mapping,
			   struct stat *status)
{
	/* The kernel's own links lead even to a deleted file. The first is only for root. */
	AUTO_FREE char *by_range = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, rights->pid,
					     mapping->start, mapping->start + mapping->size);
	AUTO_FREE char *program = xasprintf("/proc/%d/exe", rights->pid);
	int fd = keep_if_mapped(workload_file_open(rights, -1, mapping->path, 0, status),
				rights->mount_namespace, mapping, status);

	if (fd < 0)
		fd = keep_if_mapped(open_regular(by_range, status), false, mapping, status);
	if (fd < 0)
		fd = keep_if_mapped(open_regular(program, status), false, mapping, status);
	return fd;
}
