/* Parsing the line of /proc/PID/stat. */
#include "base/proc_stat.h"

#include <stdlib.h>
#include <string.h>

/* Fields as proc(5) numbers them. */
enum { FIRST_NUMBER = 4, RSS = 24, EXIT_SIGNAL = 38, EXIT_CODE = 52 };

bool proc_stat_parse(const char *line, struct proc_stat *stat)
{
	/* The name is not escaped, but nothing after it has a parenthesis. */
	const char *name_end = strrchr(line, ')');
	char *at;
	int64_t pid = strtoll(line, &at, 10), field[EXIT_CODE + 1] = { [EXIT_CODE] = UNKNOWN };
	int next = FIRST_NUMBER;

	if (at == line || strncmp(at, " (", 2) || !name_end || name_end[1] != ' ' || !name_end[2])
		return false;

	const char *name = at + 2;

	for (const char *number = name_end + 3; next <= EXIT_CODE; number = at) {
		int64_t value = (int64_t)strtoull(number, &at, 10);

		if (at == number)
			break;
		field[next++] = value;
	}
	if (next <= RSS)
		return false;
	*stat = (struct proc_stat){
		.pid = pid,
		.state = name_end[2],
		.parent_pid = field[4],
		.flags = field[9],
		.minor_faults = field[10],
		.reaped_faults = field[11],
		.major_faults = field[12],
		.user_ticks = field[14],
		.sys_ticks = field[15],
		.reaped_ticks = (int64_t)((uint64_t)field[16] + (uint64_t)field[17]),
		.threads = field[20],
		.start_ticks = field[22],
		.virtual_bytes = field[23],
		.rss_pages = field[RSS],
		.exit_signal = field[EXIT_SIGNAL],
		.wait_status = field[EXIT_CODE],
	};
	memcpy(stat->name, name, MIN((size_t)(name_end - name), sizeof(stat->name) - 1));
	return true;
}
