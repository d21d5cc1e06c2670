/* Finding the debug information that was split from a binary. */
#pragma once

#include "tracer/module/debuginfod.h"
#include "tracer/module/elf_file.h"
#include "tracer/module/modules.h"
#include "tracer/procfs/workload_file.h"

/* A file that names another, and where it lies. */
struct debug_link_owner {
	struct elf_file *elf;
	const char *path;
	/* Those with which to follow its links; NULL if the user or the system put it there. */
	const struct process_rights *rights;
};

/* A zeroed one was not found. */
struct debug_file {
	struct elf_file *elf;
	char *path;
	const char *found_by; /* "build-id", "debuglink" or "debuginfod" */
	const struct process_rights *rights; /* the owner's, if its link led here; or NULL */
	bool from_system; /* it lies in the system's directory, rather than where the user said */
};

void debug_file_deinit(struct debug_file *file);

/* Whether it is a file of the workload's that was too large to copy. */
static inline bool debug_file_holds_workload_file(const struct debug_file *file)
{
	return file->rights && file->elf->mapped;
}

/* Returns the binary's debug file on this machine, checked by its build ID or checksum. */
struct debug_file debug_file_find(const struct debug_link_owner *binary,
				  const struct symbol_options *options);

/* The same for the file in which dwz put what the owner shares with others. */
struct debug_file debug_file_find_shared(const struct debug_link_owner *owner,
					 const struct symbol_options *options);

/* The file that a download has brought, if it has ended and the file has this build ID. */
struct debug_file debug_file_from_download(struct download *download, const char *build_id);

/* Whether a file that the owner names may be left to a library to open, with our own rights. */
bool debug_file_is_safe_to_open(const struct debug_link_owner *owner, const char *path);

/* Unpacks MiniDebugInfo, an ELF file of the symbols that .dynsym lacks. Returns NULL if none. */
struct elf_file *debug_file_unpack_mini(const struct elf_file *binary);
