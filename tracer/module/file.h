/* Executable code in a process, and a hold on the file behind it. All of this is thread-safe. */
#pragma once

#include "base/cleanup.h"
#include "base/macros.h"
#include "tracer/events/mapped_file.h"

struct image;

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

/*
 * Returns a stand-in, with a path but no contents, for a file that could not be pinned; or NULL if
 * the mapping is of plain memory.
 */
struct pinned_file *pinned_file_missing(const struct mapped_file *mapping);

const char *pinned_file_path(const struct pinned_file *file);

/* Equal for two files if they have the same path and contents. */
uint64_t pinned_file_key(const struct pinned_file *file);

/* The contents, valid as long as the reference. A stand-in's are empty. */
const struct image *pinned_file_image(const struct pinned_file *file);

/* Whether anything but the caller and the cache refers to the file. */
bool pinned_file_shared(const struct pinned_file *file);
