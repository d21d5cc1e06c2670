/*
 * The probe of GNU make. A reading is the makefile that it reads and the variable that it expands.
 * Under a capture that cannot read jobs as they start, the probe also reports those that it finds.
 */
#include <signal.h>

#include "base/path.h"
#include "tracer/probe/origin/make_site.h"
#include "tracer/probe/origin/site_reader.h"
#include "tracer/probe/script.h"

struct make {
	const struct probed_process *process;
	struct site_process site;
	struct make_verdicts verdicts;
	struct map reported; /* the pids of the jobs in the last walk */
};

static bool wants_make(const char *program, const struct event_exec *exec)
{
	return site_tool_named(program) == SITE_MAKE && exec->origins_follow;
}

static bool wants_make_and_jobs(const char *program, const struct event_exec *exec)
{
	return site_tool_named(program) == SITE_MAKE && !exec->origins_follow;
}

static struct error *open_make(const struct probed_process *process, void **state)
{
	struct make *make = *state = NEW(struct make);

	make->process = process;
	return site_open(process, SITE_MAKE, &make->site);
}

/*
 * A job does not change while its process exists. So this walk, which begins afresh, is right if
 * the job has the pid at its start and the process is still there at its end.
 */
static bool report_job(struct make *make, uint64_t job, pid_t pid)
{
	AUTO_SITE_READER struct site_reader site = { make->process->exports.memory };

	memory_begin_walk(site.memory);
	if ((pid_t)site_u32(&site, job + make->site.program.job.pid) != pid)
		return false;
	make_read_job(&site, &make->site.program, job, &site.numbers);
	if (site.memory->failed || (kill(pid, 0) && errno == ESRCH))
		return false;
	site_post(&site, &make->site, pid);
	site_post_verdict(&site, &make->site, &make->verdicts, job);
	return true;
}

/* A walk is torn only if make is running, and then its CPU time moves and it is read again. */
static void report_jobs(struct make *make, struct memory *memory)
{
	const struct make_job_layout *layout = &make->site.program.job;
	uint64_t job = memory_pointer(memory, make->site.program.symbols[MAKE_CHILDREN]);
	struct map running = {};

	for (int count = 0; job && count < SITE_MAX_LIST; count++) {
		pid_t pid = (pid_t)memory_integer(memory, job + layout->pid, sizeof(pid));

		if (pid > 0 && (map_find(&make->reported, pid) || report_job(make, job, pid)))
			map_at(&running, pid);
		job = memory_pointer(memory, job + layout->next);
	}
	map_deinit(&make->reported);
	make->reported = running;
}

/* Adds a frame for the place of a floc. With no name, it is named after its file. */
static void add_frame(const struct make *make, struct text *reading, uint64_t floc,
		      const char *name)
{
	struct memory *memory = make->process->exports.memory;
	uint64_t file_name = memory_pointer(memory, floc + MAKE_FLOC_FILENM);
	uint64_t directory_name =
		memory_pointer(memory, make->site.program.symbols[MAKE_STARTING_DIRECTORY]);
	AUTO_TEXT struct text file = {}, directory = {};

	if (!file_name || !directory_name)
		return;

	AUTO_FREE char *path =
		path_absolute(memory_string(memory, directory_name, SITE_NAME_BYTES, &directory),
			      memory_string(memory, file_name, SITE_NAME_BYTES, &file));
	uint32_t line = memory_integer(memory, floc + MAKE_FLOC_LINENO, sizeof(line));

	if (memory_require(memory, path && file.count))
		reading_add(reading,
			    (struct reading_frame){ FRAME_MACRO, name ?: path, path, line });
}

static void add_frames(const struct make *make, struct memory *memory, struct text *reading)
{
	struct site_reader site = { memory };
	uint64_t floc = make_reading_floc(&site, &make->site.program);
	uint64_t variable = make_expanding_variable(&site, &make->site.program);
	AUTO_TEXT struct text name = {};

	/* Outside any makefile or recipe, the outermost variable stands in as what is being read.
	 */
	if (floc && floc != variable + MAKE_VARIABLE_FLOC)
		add_frame(make, reading, floc, NULL);
	if (!variable)
		return;
	memory_string(memory, memory_pointer(memory, variable + MAKE_VARIABLE_NAME),
		      MAX_SCRIPT_NAME_BYTES, &name);
	/* The variable is reached through make's stack, which changes all the time. */
	if (memory_require(memory,
			   name.count &&
				   name.count == memory_integer(memory,
								variable + MAKE_VARIABLE_LENGTH,
								sizeof(uint32_t))))
		add_frame(make, reading, variable + MAKE_VARIABLE_FLOC, name.items);
}

static struct error *read_jobs(void *state, struct text *reading)
{
	struct make *make = state;
	struct memory *memory = make->process->exports.memory;

	(void)reading;
	if (make->site.program.tool && make->site.has_our_pids)
		report_jobs(make, memory);
	memory->failed = false;
	return NULL;
}

static struct error *read_stack(void *state, const struct probed_thread *thread,
				struct text *reading)
{
	const struct make *make = state;

	(void)thread;
	if (make->site.program.tool)
		add_frames(make, make->process->exports.memory, reading);
	return NULL;
}

static void close_make(void *state)
{
	struct make *make = state;

	map_deinit(&make->reported);
	make_verdicts_deinit(&make->verdicts);
	free(make);
}

const struct probe make_probe = { wants_make, open_make, .close = close_make,
				  .read_thread = read_stack };
const struct probe make_jobs_probe = {
	wants_make_and_jobs,  open_make, read_jobs, close_make, .read_thread = read_stack,
	.reads_sleeper = true
};
