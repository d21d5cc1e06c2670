/* Reading and writing the memory of another task, which need not be stopped. */
#pragma once

#include <sys/types.h>

#include "base/macros.h"

/* Copies up to the first page that cannot be read, and returns how many bytes that was. */
size_t task_memory_read(pid_t tid, uint64_t address, void *out, size_t size);

/*
 * The same at some more cost, for a task that BPF reads too. task_memory_read makes the kernel copy
 * a page that is shared since a fork, and meanwhile the page is unmapped. This leaves it in place.
 */
size_t task_memory_read_in_place(pid_t tid, uint64_t address, void *out, size_t size);

/* Returns false unless all of it was written. */
bool task_memory_write(pid_t tid, uint64_t address, const void *bytes, size_t size);
