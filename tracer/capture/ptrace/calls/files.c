/* Turning the system calls that open, rename, link and delete files into events. */
#include "tracer/capture/ptrace/calls/files.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/syscall.h>

#include "base/path.h"
#include "tracer/capture/ptrace/tracee/errand.h"
#include "tracer/capture/ptrace/tracee/file_facts.h"

enum action {
	ACTION_OPEN,
	ACTION_OPEN_HOW,
	ACTION_CREATE,
	ACTION_RENAME,
	ACTION_LINK,
	ACTION_SYMLINK,
	ACTION_DELETE
};

/* The places of a call's arguments, counted from 1; 0 for one that it does not have. */
struct path_arguments {
	int directory, path;
};

struct file_call {
	const char *name;
	int number; /* -1 if only 32-bit programs have it */
	enum action action;
	int flags;
	struct path_arguments target, source;
};

#ifdef SYS_open
#define LEGACY(name) #name, SYS_##name
#else
#define LEGACY(name) #name, -1
#endif
#define CALL(name) #name, SYS_##name

static const struct file_call file_calls[] = {
	{ CALL(openat), ACTION_OPEN, .flags = 3 },
	{ CALL(openat2), ACTION_OPEN_HOW, .flags = 3 },
	{ LEGACY(open), ACTION_OPEN, .flags = 2 },
	{ LEGACY(creat), ACTION_CREATE },
	{ CALL(renameat), ACTION_RENAME, .source = { 1, 2 }, .target = { 3, 4 } },
	{ CALL(renameat2), ACTION_RENAME, .source = { 1, 2 }, .target = { 3, 4 }, .flags = 5 },
	{ LEGACY(rename), ACTION_RENAME, .source = { 0, 1 }, .target = { 0, 2 } },
	{ CALL(linkat), ACTION_LINK, .source = { 1, 2 }, .target = { 3, 4 } },
	{ LEGACY(link), ACTION_LINK, .source = { 0, 1 }, .target = { 0, 2 } },
	{ CALL(symlinkat), ACTION_SYMLINK, .target = { 2, 3 } },
	{ LEGACY(symlink), ACTION_SYMLINK, .target = { 0, 2 } },
	{ CALL(unlinkat), ACTION_DELETE, .target = { 1, 2 }, .flags = 3 },
	{ LEGACY(unlink), ACTION_DELETE, .target = { 0, 1 } },
};

static const struct file_call *find_call(int64_t number, bool compat)
{
	const char *name = compat ? arch_compat_call_name(number) : NULL;

	for (const struct file_call *call = file_calls; call < file_calls + ARRAY_SIZE(file_calls);
	     call++)
		if (compat ? string_equal(call->name, name) :
			     call->number >= 0 && call->number == number)
			return call;
	return NULL;
}

static uint64_t argument(const struct tracee *tracee, int place, uint64_t fallback)
{
	return place ? tracee->call.arguments[place - 1] : fallback;
}

static void post_access(struct tracer *tracer, const struct tracee *tracee, enum file_access access,
			const char *path, const char *old_path)
{
	if (path)
		tracee_post(tracer, tracee,
			    (struct event){ EVENT_FILE, .file = { access, path, old_path } });
}

static uint64_t open_flags(struct tracer *tracer, const struct tracee *tracee)
{
	const struct file_call *kind = tracee->file_call;
	uint64_t flags = argument(tracee, kind->flags, O_WRONLY | O_CREAT | O_TRUNC);

	if (kind->action == ACTION_OPEN_HOW) {
		/* The argument points to a struct open_how, which begins with the flags. */
		tracee_read(tracee, TAKE(flags, O_RDONLY), sizeof(flags), &tracer->memory);
		memcpy(&flags, tracer->memory.items, tracer->memory.count);
	}
	return flags;
}

/* The kernel knows best what was opened: its name for the descriptor has no link left in it. */
static void post_open(struct tracer *tracer, const struct tracee *tracee, int fd)
{
	uint64_t flags = open_flags(tracer, tracee);
	struct file_facts file;
	char name[32];

	/* A file that is opened with O_TMPFILE, which includes O_DIRECTORY, has no name yet. */
	if (flags & (O_PATH | O_DIRECTORY) ||
	    !file_facts_read(path_of_descriptor(tracee->tid, fd).text, &file) ||
	    !S_ISREG(file.mode))
		return;
	snprintf(name, sizeof(name), "fd/%d", fd);

	AUTO_FREE char *path = procfs_link(tracee->tid, name);
	bool writes = (flags & O_ACCMODE) != O_RDONLY || flags & O_TRUNC;

	post_access(tracer, tracee, writes ? FILE_WRITE : FILE_READ, path, NULL);
}

/* A name that a call was given. */
struct given_name {
	char start[32]; /* the link in procfs to where it begins */
	char *given; /* NULL if there is none */
	char *resolved; /* by the errand; NULL if its directory cannot be opened */
};

struct name_change {
	struct errand errand;
	pid_t tid;
	enum action action;
	bool exchanges;
	struct given_name target, source;
};

/* Page by page, since the next may be of a file that is not in memory. */
static char *read_string(struct tracer *tracer, const struct tracee *tracee, uint64_t address)
{
	AUTO_TEXT struct text string = {};

	do {
		uint64_t at = address + string.count;

		tracee_read(tracee, at, getpagesize() - at % getpagesize(), &tracer->memory);
		text_add(&string, tracer->memory.items);
	} while (tracer->memory.count && strlen(tracer->memory.items) == tracer->memory.count &&
		 string.count < PATH_MAX);
	while (string.count > 1 && string.items[string.count - 1] == '/')
		text_truncate(&string, string.count - 1);
	return string.count ? text_take(&string) : NULL;
}

static struct given_name read_name(struct tracer *tracer, const struct tracee *tracee,
				   struct path_arguments places)
{
	struct given_name name = { "cwd" };
	int at = (int)argument(tracee, places.directory, AT_FDCWD);

	name.given = places.path ? read_string(tracer, tracee, argument(tracee, places.path, 0)) :
				   NULL;
	if (name.given && starts_with(name.given, "/proc/self/fd/"))
		free(TAKE_PTR(name.given));
	if (name.given && name.given[0] == '/')
		strcpy(name.start, "root");
	else if (at != AT_FDCWD)
		snprintf(name.start, sizeof(name.start), "fd/%d", at);
	return name;
}

/* Resolves the directory of a name as the tracee did, so that it matches the path of an open. */
static void resolve(pid_t tid, struct given_name *name)
{
	if (!name->given)
		return;

	const char *base = path_base(name->given);
	AUTO_FREE char *route = xasprintf("/proc/%d/%s/%.*s", tid, name->start,
					  (int)(base - name->given), name->given);
	AUTO_CLOSE int fd = open(route, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_FREE char *link = xasprintf("fd/%d", fd);
	AUTO_FREE char *directory = fd >= 0 ? procfs_link(getpid(), link) : NULL;

	name->resolved = directory ? path_absolute(directory, base) : NULL;
}

static void resolve_names(struct errand *errand)
{
	struct name_change *change = (struct name_change *)errand;

	resolve(change->tid, &change->target);
	resolve(change->tid, &change->source);
}

static char *best_path(pid_t tid, const struct given_name *name, bool done)
{
	if (!name->given || (done && name->resolved))
		return name->given ? xstrdup(name->resolved) : NULL;

	AUTO_FREE char *start = procfs_link(tid, name->start);

	return path_absolute(start, name->given);
}

static void post_change(struct tracer *tracer, struct tracee *tracee, struct errand *errand,
			bool done)
{
	static const enum file_access accesses[] = { [ACTION_RENAME] = FILE_RENAME,
						     [ACTION_LINK] = FILE_LINK,
						     [ACTION_SYMLINK] = FILE_WRITE,
						     [ACTION_DELETE] = FILE_DELETE };
	const struct name_change *change = (struct name_change *)errand;
	AUTO_FREE char *target = best_path(change->tid, &change->target, done);
	AUTO_FREE char *source = best_path(change->tid, &change->source, done);

	post_access(tracer, tracee, accesses[change->action], target, source);
	if (change->exchanges)
		post_access(tracer, tracee, FILE_RENAME, source, target);
}

static void name_change_deinit(struct errand *errand)
{
	struct name_change *change = (struct name_change *)errand;

	free(change->target.given);
	free(change->target.resolved);
	free(change->source.given);
	free(change->source.resolved);
}

void files_see_call(struct tracee *tracee, bool compat)
{
	tracee->file_call = find_call(tracee->call.number, compat);
}

void files_see_result(struct tracer *tracer, struct tracee *tracee, int64_t result)
{
	static const struct errand_kind resolution = { resolve_names, post_change,
						       name_change_deinit };
	const struct file_call *kind = tracee->file_call;

	if (!kind)
		return;
	if (!kind->target.path) {
		post_open(tracer, tracee, (int)result);
		return;
	}

	uint64_t flags = argument(tracee, kind->flags, 0);

	if (kind->action == ACTION_DELETE && flags & AT_REMOVEDIR)
		return;

	struct name_change change = { {},
				      tracee->tid,
				      kind->action,
				      kind->action == ACTION_RENAME && flags & RENAME_EXCHANGE,
				      read_name(tracer, tracee, kind->target),
				      read_name(tracer, tracee, kind->source) };

	errand_start(tracer, tracee, &resolution, xmemdup(&change, sizeof(change)));
}
