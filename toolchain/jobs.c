/* Reading -j and the like from a scheduler's command line. */
#include "toolchain/jobs.h"

#include <ctype.h>

#include "base/escape.h"
#include "toolchain/table.h"

const struct scheduler *tool_scheduler(const char *program)
{
	const struct tool *tool = tool_find(program);

	return tool->kind == TOOL_SCHEDULER ? &tool->scheduler : NULL;
}

/* If the argument is the option for jobs, returns what follows the option's name in it. */
static const char *after_option(const struct scheduler *scheduler, const char *argument)
{
	if (scheduler->long_option && starts_with(argument, scheduler->long_option)) {
		argument += strlen(scheduler->long_option);
		return *argument == '=' ? argument + 1 : *argument ? NULL : argument;
	}
	if (*argument++ != '-')
		return NULL;
	argument += strspn(argument, scheduler->flags);
	return *argument == scheduler->letter ? argument + 1 : NULL;
}

int scheduler_jobs_asked(const struct scheduler *scheduler, const char *argv_raw, size_t size)
{
	bool value_follows = false;
	int jobs = 0;

	argv_for_each(argument, argv_raw, size) {
		const char *value = after_option(scheduler, argument);

		if (!strcmp(argument, "--"))
			break;
		if (!value && value_follows)
			value = argument;
		value_follows = value && value != argument && !*value;
		if (value_follows) {
			jobs = JOBS_UNLIMITED;
		} else if (value && isdigit((unsigned char)*value)) {
			long number = strtol(value, NULL, 10);

			jobs = number > 0 && number < JOBS_UNLIMITED ? number : JOBS_UNLIMITED;
		}
	}
	return jobs;
}

/* Whether a word such as -sk holds a short option that makes it keep going. */
static bool cluster_keeps_going(const struct scheduler *scheduler, const char *argument)
{
	if (*argument != '-')
		return false;
	for (const char *letter = argument + 1; *letter && strchr(scheduler->flags, *letter);
	     letter++)
		if (words_include(scheduler->keep_going, (const char[]){ '-', *letter, '\0' }))
			return true;
	return false;
}

bool scheduler_keeps_going(const struct scheduler *scheduler, const char *argv_raw, size_t size)
{
	bool keeps_going = scheduler->keeps_going, count_follows = false;

	argv_for_each(argument, argv_raw, size) {
		if (!strcmp(argument, "--"))
			break;
		if (TAKE(count_follows, false)) {
			keeps_going = strcmp(argument, "1");
		} else if (scheduler->counts_failures && starts_with(argument, "-k")) {
			count_follows = !argument[2];
			keeps_going = strcmp(argument, "-k1");
		} else {
			keeps_going |= words_include(scheduler->keep_going, argument) ||
				       cluster_keeps_going(scheduler, argument);
		}
	}
	return keeps_going;
}
