/* The text log that wspy's `topdown --tree` writes for proctree: SECONDS PID EVENT [REST]. */
#pragma once

#include "base/vec.h"

struct logged_process {
	uint32_t pid;
	uint32_t parent; /* its place in the list, from 1; 0 if there is none */
	int64_t start_ns, end_ns, user_ns, sys_ns, queued_ns, max_rss_bytes, threads, exit_code,
		signal;
	char *name, *cmdline;
};

typedef VEC(struct logged_process) logged_process_vec;

/* Only the first few lines that make no sense are described. */
#define MAX_COMPLAINTS 10

struct proctree_log {
	logged_process_vec processes; /* a parent comes before its children */
	int64_t end_ns;
	string_vec complaints; /* each starts with "line N: " */
	size_t bad_lines; /* a cut last line, or more of a command line, is not one */
};

/* Whether a file that starts with this text is such a log. */
bool proctree_log_detect(const char *text);

/* Parses `size` bytes, which a NUL must follow, and overwrites some of them. */
struct proctree_log proctree_log_parse(char *text, size_t size);
void proctree_log_deinit(struct proctree_log *log);
