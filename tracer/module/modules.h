/* The binaries that samples have touched, each loaded once for all processes. For one thread. */
#pragma once

#include "tracer/module/file.h"

/* A zeroed one gives the defaults. What it points to must outlive whatever is created from it. */
struct symbol_options {
	const char *const *debug_dirs; /* searched before the system's */
	size_t debug_dir_count;
	bool debuginfod; /* ask the servers in DEBUGINFOD_URLS for what is not found here */
};

/* Fails if an option cannot work: a directory is missing, or debuginfod has no server or client. */
struct error *symbol_options_check(const struct symbol_options *options);

struct module;
struct modules;

struct modules *modules_create(const struct symbol_options *options);
void modules_destroy(struct modules *modules);
DEFINE_AUTO_PTR(struct modules, modules_destroy)

/* Returns the file's module, even if it is damaged or missing. It is valid until modules_trim. */
struct module *modules_get(struct modules *modules, struct pinned_file *file);

/*
 * Unloads modules that no process maps any more, if there are too many or they hold a file that is
 * in the workload's way. Call it several times a second.
 */
void modules_trim(struct modules *modules);
