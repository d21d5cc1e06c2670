/* One binary, and the tables that are read from it as they are first needed. */
#pragma once

#include <elfutils/libdw.h>

#include "tracer/module/debug_file.h"
#include "tracer/module/symtab.h"

/* What the layers above keep for a module, and lose with it. */
enum module_cache_kind { CACHE_RULES, CACHE_NAMES, CACHE_FRAME_IDS, CACHE_KIND_COUNT };

struct module_cache {
	void *data;
	void (*destroy)(void *data);
};

struct module {
	struct elf_file *elf; /* NULL if the file is missing or damaged */
	const struct symbol_options *options;
	struct go_table *go; /* NULL unless it is a Go program */
	struct module_cache caches[CACHE_KIND_COUNT];
	/* It has a debug file of the workload's open, so it is unloaded soon after its last use. */
	bool holds_workload_files;

	/* The rest is private. */
	struct pinned_file *file;
	int64_t used_ns, checked_ns;
	bool changed, debug_file_sought;
	struct debug_file debug;
	struct download *download; /* of the debug file, while that is under way */
	struct eh_frame *eh_frame;
	const char *symbols_source; /* NULL until they are read */
	struct symtab symbols;
	struct elf_file *mini_debug_file;
};

/* Takes a reference of its own to the file. */
struct module *module_create(struct pinned_file *file, const struct symbol_options *options);
void module_destroy(struct module *module);

/* As the first process that mapped it saw it. */
const char *module_path(const struct module *module);

/* Whether there is an ELF file, and it still holds what was mapped. Ask before reading from it. */
bool module_readable(struct module *module);

/* These need a readable module. None returns NULL. */
const struct debug_file *module_debug_file(struct module *module);
struct eh_frame *module_eh_frame(struct module *module);
const struct symtab *module_symbols(struct module *module);
const char *module_symbols_source(struct module *module); /* as "build-id" or "dynsym" */

/* The binary as the owner of links to other files. */
struct debug_link_owner module_link_owner(const struct module *module);

/* Whether its debug file is still on its way from a server, so that its names may improve. */
static inline bool module_is_downloading(const struct module *module)
{
	return module->download;
}

/*
 * Waits for that download until a time on CLOCK_MONOTONIC, or not at all for 0. If a debug file has
 * come, drops the module's symbols, rules and names, to be read again from that, and returns true.
 */
bool module_finish_download(struct module *module, int64_t deadline_ns);
