/* The tables of schedulers and interpreters, and reading -j from a command line. */
#include "analyze/graph/drivers.h"

#include <ctype.h>

#include "base/escape.h"
#include "base/path.h"

#define MAKE_FLAGS "BdeiknrRsSw"

static const struct scheduler schedulers[] = {
	{ "make", 'j', "--jobs", MAKE_FLAGS, -1, .jobserver = true },
	{ "gmake", 'j', "--jobs", MAKE_FLAGS, -1, .jobserver = true },
	{ "bmake", 'j', NULL, MAKE_FLAGS, -1, .jobserver = true },
	{ "ninja", 'j', NULL, "v", 2 },
	{ "ninja-build", 'j', NULL, "v", 2 },
	{ "samu", 'j', NULL, "v", 2 },
	{ "cargo", 'j', "--jobs", "qrv", 0 },
	{ "go", 'p', NULL, "", 0 },
	{ "scons", 'j', "--jobs", "ksQ", -1 },
	{ "ctest", 'j', "--parallel", "", -1 },
	{ "xargs", 'P', "--max-procs", "0rt", -1 },
	{ "parallel", 'j', "--jobs", "0k", 0 },
};

static const char *const shells[] = { "sh", "dash", "bash", "ash", "ksh", "mksh", "zsh" };

/* A version may follow, as in python3.11. */
static const char *const languages[] = { "python", "perl", "ruby", "node", "tclsh", "lua" };

const struct scheduler *scheduler_find(const char *tool)
{
	for (size_t i = 0; i < ARRAY_SIZE(schedulers); i++)
		if (string_equal(tool, schedulers[i].tool))
			return &schedulers[i];
	return NULL;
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

int scheduler_jobs(const struct scheduler *scheduler, struct arguments arguments)
{
	bool value_follows = false;
	int jobs = 0;

	argv_for_each(argument, arguments.bytes, arguments.size) {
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

bool is_shell(const char *program)
{
	return program && string_index(path_base(program), shells, ARRAY_SIZE(shells)) >= 0;
}

bool is_interpreter(const char *program)
{
	const char *name = path_base(program ?: "");

	for (size_t i = 0; i < ARRAY_SIZE(languages); i++) {
		if (!starts_with(name, languages[i]))
			continue;

		const char *version = name + strlen(languages[i]);

		if (!version[strspn(version, "0123456789.")])
			return true;
	}
	return is_shell(program);
}
