/* The line of /proc/PID/stat, which the recorder reads live and proctree's logs quote. */
#pragma once

#include "base/macros.h"

struct proc_stat {
	int64_t pid;
	char name[64];
	char state;
	int64_t parent_pid, flags, minor_faults, major_faults;
	int64_t reaped_faults, reaped_ticks; /* of the children that it has waited for */
	int64_t user_ticks, sys_ticks, threads, start_ticks, virtual_bytes, rss_pages;
	int64_t exit_signal; /* what its parent gets when it ends; -1 for all but a first thread */
	int64_t wait_status; /* UNKNOWN if the line is too short to have it */
};

/* Returns false unless the line reaches at least the RSS. The name may hold any bytes. */
bool proc_stat_parse(const char *line, struct proc_stat *stat);
