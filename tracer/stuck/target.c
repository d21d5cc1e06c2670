/* Finding a process by its pid or name, and naming one. */
#include "tracer/stuck/target.h"

#include "base/escape.h"
#include "base/path.h"
#include "base/suggest.h"
#include "base/units.h"

/* The kernel cuts a task's name to this many bytes. */
#define SHORT_NAME_BYTES 15

static bool is_alive(pid_t pid, struct proc_stat *stat)
{
	return procfs_stat(pid, pid, stat) && (stat->state != 'Z' || stat->threads > 1);
}

static struct error *find_by_pid(const char *number, pid_t *pid)
{
	struct proc_status status;
	struct proc_stat stat;
	int64_t tid;

	TRY(parse_integer("PID", number, 1, INT32_MAX, &tid));
	if (!procfs_status((pid_t)tid, &status))
		return error_remedy(error_new("there is no process %s", number),
				    "give the pid or the name of a running process");
	*pid = status.pid;
	return is_alive(*pid, &stat) ? NULL : error_new("process %s has already ended", number);
}

static bool path_is(const char *path, const char *name)
{
	return path && (!strcmp(path, name) || !strcmp(path_base(path), name));
}

/* A script has its own short name, but its interpreter's executable and first argument. */
static bool is_named(pid_t pid, const char *short_name, const char *name)
{
	AUTO_FREE char *exe = procfs_link(pid, "exe");
	AUTO_TEXT struct text argv = {};

	if (!strcmp(short_name, name) || path_is(exe, name))
		return true;
	procfs_read(&argv, pid, "cmdline");

	bool cut = strlen(short_name) == SHORT_NAME_BYTES && starts_with(name, short_name);

	argv_for_each(argument, text_string(&argv), argv.count)
		if ((cut || argument == argv.items) && path_is(argument, name))
			return true;
	return false;
}

static struct error *no_such_name(const char *name, const pid_vec *pids)
{
	struct suggestions near = { .wanted = name };
	struct error *error = error_new("no running process is named '%s'", name);
	struct proc_stat stat;

	vec_for_each(pid, pids)
		if (*pid != getpid() && is_alive(*pid, &stat))
			suggest_consider(&near, stat.name);
	return suggest_remedy(&near, error_remedy(error, "give its pid, which `ps -e` lists"));
}

struct error *target_find(const char *pid_or_name, pid_t *pid, pid_vec *matches)
{
	AUTO_VEC pid_vec pids = {};
	struct proc_stat stat;

	if (!pid_or_name[strspn(pid_or_name, "0123456789")])
		return find_by_pid(pid_or_name, pid);
	procfs_processes(&pids);
	vec_for_each(other, &pids)
		if (*other != getpid() && is_alive(*other, &stat) &&
		    is_named(*other, stat.name, pid_or_name))
			vec_push(matches, *other);
	if (!matches->count)
		return no_such_name(pid_or_name, &pids);
	if (matches->count > 1)
		return error_remedy(error_new("%zu processes are named '%s'", matches->count,
					      pid_or_name),
				    "give the pid of one of them");
	*pid = vec_pop(matches);
	return NULL;
}

void target_describe(struct text *out, pid_t pid)
{
	struct proc_stat stat;

	if (procfs_stat(pid, pid, &stat))
		text_printf(out, "%s (%d)", stat.name, pid);
	else
		text_printf(out, "process %d", pid);
}
