/*
 * Pinning the files that processes map, so that a build may delete or overwrite what it has just
 * run. All of this is thread-safe, and no call waits over a second for a file system.
 */
#pragma once

#include "base/cleanup.h"
#include "base/macros.h"
#include "tracer/events/mapped_file.h"

struct image;
struct process_rights;

/* A bounded cache of pinned files. References to them stay valid after it is destroyed. */
struct file_pins;

struct file_pins *file_pins_create(void);
void file_pins_destroy(struct file_pins *pins);
DEFINE_AUTO_PTR(struct file_pins, file_pins_destroy)

/*
 * Returns a reference to the file that `pid` has mapped, or NULL if there is none or it cannot be
 * found. Call it soon after the mapping is made. The process may be gone.
 */
struct pinned_file *file_pins_open(struct file_pins *pins, pid_t pid,
				   const struct mapped_file *mapping);

/* The same, but only from the cache. It never touches a file system that the workload serves. */
struct pinned_file *file_pins_find(struct file_pins *pins, const struct mapped_file *mapping);

/* Closes the files that nothing refers to, if they were deleted or keep a mount busy. */
void file_pins_tidy(struct file_pins *pins);

/*
 * Returns a stand-in, with a path but no contents, for a file that could not be pinned; or NULL if
 * the mapping is of plain memory.
 */
struct pinned_file *pinned_file_missing(const struct mapped_file *mapping);

/*
 * A file may be opened only when a sample needs it. This returns the file to read in its place, or
 * the file itself. It lasts as long as the reference. Only one thread may call it for a file.
 */
struct pinned_file *pinned_file_resolve(struct pinned_file *file);

const char *pinned_file_path(const struct pinned_file *file);

/* Equal for two files if they have the same path and contents. */
uint64_t pinned_file_key(const struct pinned_file *file);

/* The contents, valid as long as the reference. A stand-in's are empty. */
const struct image *pinned_file_image(const struct pinned_file *file);

/* Those of the first process that mapped it; or NULL if it is root's, in a system directory. */
const struct process_rights *pinned_file_rights(const struct pinned_file *file);

/* Whether it is a Go program, whose stacks need the sample's frame_pointer_pcs. Accepts NULL. */
bool pinned_file_is_go(const struct pinned_file *file);

/* Whether it is held open though it was deleted, or on a mount that may be removed. */
bool pinned_file_is_in_the_way(struct pinned_file *file);

/* Whether anything but the caller and the cache refers to the file. */
bool pinned_file_shared(const struct pinned_file *file);
