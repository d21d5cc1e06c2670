/* What the kernel has in memory about a tracee's file. No file system's server is asked. */
#pragma once

#include <sys/stat.h>

#include "base/macros.h"

/* The link in procfs that leads to a file. */
struct proc_path {
	char text[48];
};

struct proc_path path_of_descriptor(pid_t tid, int fd);
struct proc_path path_of_program(pid_t pid);

struct file_facts {
	mode_t mode;
	dev_t device_number; /* of a device */
	uint64_t inode;
	uint64_t key; /* it changes with the file's contents and mode */
};

/* Returns false, with errno set, on failure. */
bool file_facts_read(const char *path, struct file_facts *facts);
