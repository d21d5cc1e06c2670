/* Finding the very file that a process has mapped, wherever it is and whatever has its name now. */
#pragma once

#include "tracer/events/mapped_file.h"
#include "tracer/procfs/workload_file.h"

/* Whether the file that has this status was written to after the mapping was made. */
bool locate_was_rewritten(const struct mapped_file *mapping, const struct stat *status);

/*
 * Each opens the file, or returns -1 if it is out of reach or was rewritten. The first tries only
 * the mapping's path as the recorder sees it, which nearly always is the mapped file itself.
 */
int locate_by_name(const struct mapped_file *mapping, struct stat *status);
int locate_through_process(const struct process_rights *rights, const struct mapped_file *mapping,
			   struct stat *status);

/* What is known of a file that may be the mapped one. */
struct candidate_file {
	struct stat status;
	enum { ON_OVERLAYFS, ON_BTRFS, ON_OTHER } file_system;
	uint64_t generation; /* 0 if not known */
	bool in_process_root; /* it was found by the mapping's path, as the process sees that */
	bool is_alike_when_mapped; /* `maps` gives it the mapping's device and inode */
};

/* The judgement that both make. */
bool locate_is_mapped_file(const struct mapped_file *mapping, const struct candidate_file *file);
