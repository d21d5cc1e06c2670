/* The probe of GNU make: it reads the target of each running job from make's list of children. */
#include <limits.h>

#include "tracer/probe/probe.h"

#define MAX_JOBS 1024
#define MAX_VERSION_BYTES 32

/* Fields of make's `struct child`. The target's name is the first field of its `struct file`. */
static const struct layout {
	const char *release;
	struct field next, file, pid;
} layouts[] = {
	{ "4.2", { 0, 8 }, { 8, 8 }, { 64, 4 } },
	{ "4.3", { 32, 8 }, { 40, 8 }, { 76, 4 } },
	{ "4.4", { 32, 8 }, { 40, 8 }, { 76, 4 } },
};

struct make {
	const struct probed_process *process;
	const struct layout *layout; /* NULL for another make, or a release that is not known */
	uint64_t children; /* the address of the list's head */
	struct map reported; /* the pids of the jobs in the last walk */
};

static bool wants_make(const char *program, const struct event_exec *exec)
{
	(void)exec;
	return !strcmp(program, "make") || !strcmp(program, "gmake");
}

static const struct layout *find_layout(const char *version)
{
	for (const struct layout *layout = layouts; layout < layouts + ARRAY_SIZE(layouts);
	     layout++) {
		size_t length = strlen(layout->release);

		if (starts_with(version, layout->release) &&
		    (!version[length] || version[length] == '.'))
			return layout;
	}
	return NULL;
}

/* The reports can do without targets, so a make that cannot be read is worth no note. */
static struct error *open_make(const struct probed_process *process, void **state)
{
	struct memory *memory = process->exports.memory;
	uint64_t version = exports_find(&process->exports, "version_string");
	struct make *make = *state = NEW(struct make);
	AUTO_TEXT struct text text = {};

	make->process = process;
	make->children = exports_find(&process->exports, "children");
	if (version && make->children)
		make->layout = find_layout(memory_string(memory, memory_pointer(memory, version),
							 MAX_VERSION_BYTES, &text));
	return NULL;
}

/* Returns false if the walk has failed. */
static bool report_job(const struct make *make, uint64_t child, pid_t pid)
{
	struct memory *memory = make->process->exports.memory;
	uint64_t file = memory_field(memory, child, make->layout->file);
	AUTO_TEXT struct text text = {};
	const char *name = memory_string(memory, memory_pointer(memory, file), PATH_MAX, &text);
	struct event event = { EVENT_TARGET, pid, pid,
			       .target = { .name = name, .make_pid = make->process->pid } };

	if (!memory->failed && *name)
		inbox_post_now(make->process->inbox, &event);
	return !memory->failed;
}

/* A walk is torn only if make is running, and then its CPU time moves and it is read again. */
static struct error *read_make(void *state, struct text *reading)
{
	struct make *make = state;
	struct memory *memory = make->process->exports.memory;
	uint64_t child = make->layout ? memory_pointer(memory, make->children) : 0;
	struct map running = {};

	(void)reading;
	for (int count = 0; child && count < MAX_JOBS; count++) {
		pid_t pid = memory_field(memory, child, make->layout->pid);

		if (pid > 0 && (map_find(&make->reported, pid) || report_job(make, child, pid)))
			map_at(&running, pid);
		child = memory_field(memory, child, make->layout->next);
	}
	map_deinit(&make->reported);
	make->reported = running;
	memory->failed = false;
	return NULL;
}

static void close_make(void *state)
{
	map_deinit(&((struct make *)state)->reported);
	free(state);
}

const struct probe make_probe = { wants_make, open_make, read_make, close_make };
