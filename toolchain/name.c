/* The name that a person would use for a program. */
#include "base/escape.h"
#include "base/path.h"
#include "toolchain/table.h"
#include "toolchain/toolchain.h"

#define COMM_LENGTH 15
#define DELETED_SUFFIX " (deleted)"

/* /proc/self/exe and /dev/fd/3 say how a program was reached, not what it is. */
static bool is_anonymous(const char *filename)
{
	const char *base = path_base(filename);

	if (base != filename && !starts_with(filename, "/proc/") &&
	    !starts_with(filename, "/dev/fd/"))
		return !*base;
	return !strcmp(base, "exe") || !base[strspn(base, "0123456789")];
}

static char *exe_name(const char *exe)
{
	const char *base = path_base(exe ?: "");
	size_t length = strlen(base);

	if (ends_with(base, DELETED_SUFFIX))
		length -= strlen(DELETED_SUFFIX);
	return length ? xmemdup(base, length) : NULL;
}

/* The kernel cuts comm short. The whole name is in argv, after any interpreter and its option. */
static const char *complete_comm(const char *comm, const char *argv_raw, size_t size,
				 const char *exe_base)
{
	int candidates = 3;

	argv_for_each(argument, argv_raw, size) {
		if (starts_with(path_base(argument), comm))
			return path_base(argument);
		if (!--candidates)
			break;
	}
	return exe_base && starts_with(exe_base, comm) ? exe_base : comm;
}

static const char *loaded_program(const struct tool *loader, const char *argv_raw, size_t size)
{
	bool skip = true; /* the loader's own name */

	argv_for_each(argument, argv_raw, size) {
		if (TAKE(skip, false))
			continue;
		if (*argument != '-')
			return *path_base(argument) ? path_base(argument) : NULL;
		skip = words_include(loader->valued, argument);
	}
	return NULL;
}

char *tool_name(const char *argv_raw, size_t size, const char *filename, const char *exe)
{
	AUTO_FREE char *exe_base = exe_name(exe);
	const char *name;

	if (!argv_raw || !size) {
		argv_raw = "";
		size = 0;
	}
	if (!filename || is_anonymous(filename)) {
		name = path_base(argv_raw + (*argv_raw == '-')); /* a login shell is "-bash" */
		if (is_anonymous(name))
			name = exe_base;
	} else if (!strchr(filename, '/') && strlen(filename) == COMM_LENGTH) {
		name = complete_comm(filename, argv_raw, size, exe_base);
	} else {
		name = path_base(filename);
	}
	if (!name || strcmp(path_base(argv_raw), name))
		return xstrdup(name);

	const struct tool *tool = tool_find(name);

	if (tool->kind == TOOL_LOADER)
		name = loaded_program(tool, argv_raw, size) ?: name;
	return xstrdup(name);
}

bool tool_awaits_interpreter(const char *tool, const char *argv_raw, size_t size)
{
	return tool && argv_raw && size && !strcmp(path_base(argv_raw), "env") &&
	       strcmp(tool, "env");
}
