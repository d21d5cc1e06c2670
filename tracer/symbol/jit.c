/* Following the perf map of each process that runs anonymous code. */
#include "tracer/symbol/jit.h"

#include <fcntl.h>
#include <signal.h>

#include "base/clock.h"
#include "tracer/module/image.h"
#include "tracer/procfs/procfs.h"
#include "tracer/symbol/perf_map.h"

#define JIT_MODULE "[jit]"
#define MAX_PROCESSES 256
/* Code that never gets a map takes one for each address, so there is a limit. */
#define MAX_PROVISIONAL_FRAMES 196608
#define MAX_MAP_BYTES (1024 * MIB)
#define REREAD_INTERVAL_NS (10 * NS_PER_MS)
/* File times come from a clock that moves once a tick. */
#define FILE_TIME_SLACK_NS (10 * NS_PER_MS)

struct jit_process {
	pid_t pid;
	int64_t start_ns, used_ns, read_ns;
	uid_t owner; /* -1 if the process was gone before we could ask */
	int tmp_fd; /* its own /tmp, which may not be ours */
	char file_name[32];
	ino_t inode;
	off_t read_bytes;
	struct perf_map map;
	struct map unnamed; /* address -> a frame to rename once the map has it */
};

struct jit_names {
	struct writer *writer;
	VEC(struct jit_process *) processes;
	size_t provisional_frames;
};

/* The process names the file by its pid in its own namespace, the last of those listed. */
static pid_t innermost_pid(const char *status, pid_t pid)
{
	const char *line = strstr(status, "\nNSpid:");
	const char *last = line ? memrchr(line, '\t', strcspn(line + 1, "\n")) : NULL;

	return last ? (pid_t)strtol(last, NULL, 10) : pid;
}

static struct jit_process *process_create(pid_t pid, int64_t start_ns)
{
	struct jit_process *process = NEW(struct jit_process);
	AUTO_FREE char *tmp = xasprintf("/proc/%d/root/tmp", pid);
	AUTO_TEXT struct text status = {};

	procfs_read(&status, pid, "status");
	process->pid = pid;
	process->start_ns = start_ns;
	process->owner = known_or(procfs_field(text_string(&status), "Uid"), -1);
	process->tmp_fd = open(tmp, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (process->tmp_fd < 0)
		process->tmp_fd = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
	snprintf(process->file_name, sizeof(process->file_name), "perf-%d.map",
		 innermost_pid(text_string(&status), pid));
	return process;
}

/* Anyone may leave a file in /tmp, and pids come round again. */
static bool is_own_map(const struct jit_process *process, const struct stat *status)
{
	int64_t started_ns = clock_read_ns(CLOCK_REALTIME) - (clock_now_ns() - process->start_ns);
	struct timespec oldest = timespec_from_ns(started_ns - FILE_TIME_SLACK_NS);

	if (status->st_uid != process->owner && status->st_uid != geteuid() && status->st_uid)
		return false;
	return status->st_mtim.tv_sec != oldest.tv_sec ? status->st_mtim.tv_sec > oldest.tv_sec :
							 status->st_mtim.tv_nsec >= oldest.tv_nsec;
}

static void read_new_lines(struct jit_process *process)
{
	struct stat status;
	AUTO_CLOSE int fd = open_regular(process->tmp_fd, process->file_name, O_NOFOLLOW, &status);
	char buffer[16384];
	ssize_t size;

	if (fd < 0 || status.st_size > (off_t)MAX_MAP_BYTES || !is_own_map(process, &status))
		return;
	if (status.st_ino != process->inode || status.st_size < process->read_bytes) {
		perf_map_deinit(&process->map);
		process->inode = status.st_ino;
		process->read_bytes = 0;
	}
	while (process->read_bytes < status.st_size &&
	       (size = pread(fd, buffer, sizeof(buffer), process->read_bytes)) > 0) {
		perf_map_feed(&process->map, buffer, size);
		process->read_bytes += size;
	}
}

static struct frame_row frame_named(struct jit_names *names, const char *name)
{
	uint32_t module_id = writer_module(names->writer, JIT_MODULE, NULL, NULL, "perf-map");

	return (struct frame_row){ .function_id = writer_function(names->writer, name, module_id),
				   .kind = FRAME_JIT };
}

static void process_finish(struct jit_names *names, struct jit_process *process)
{
	if (process->unnamed.count) {
		read_new_lines(process);
		perf_map_feed(&process->map, "\n", 1); /* a last line will not grow any more */
	}
	map_for_each(slot, &process->unnamed) {
		const struct jit_symbol *symbol = perf_map_find(&process->map, slot->key);

		if (symbol) {
			struct frame_row row = frame_named(names,
							   perf_map_name(&process->map, symbol));

			writer_rename_frame(names->writer, slot->value.number, &row);
		}
	}
	close_cleanup(&process->tmp_fd);
	perf_map_deinit(&process->map);
	map_deinit(&process->unnamed);
	free(process);
}

struct jit_names *jit_names_create(struct writer *writer)
{
	struct jit_names *names = NEW(struct jit_names);

	names->writer = writer;
	return names;
}

void jit_names_destroy(struct jit_names *names)
{
	vec_for_each(process, &names->processes)
		process_finish(names, *process);
	vec_deinit(&names->processes);
	free(names);
}

/* Samples of a process still arrive for a moment after it has gone. */
static bool is_over(const struct jit_process *process)
{
	return clock_now_ns() - process->used_ns > NS_PER_S && kill(process->pid, 0) &&
	       errno == ESRCH;
}

static void make_room(struct jit_names *names)
{
	struct jit_process **processes = names->processes.items;
	size_t kept = 0, idlest = 0;

	vec_for_each(process, &names->processes)
		if (is_over(*process))
			process_finish(names, *process);
		else
			processes[kept++] = *process;
	names->processes.count = kept;
	if (kept < MAX_PROCESSES)
		return;
	for (size_t i = 1; i < kept; i++)
		if (processes[i]->used_ns < processes[idlest]->used_ns)
			idlest = i;
	process_finish(names, processes[idlest]);
	processes[idlest] = vec_pop(&names->processes);
}

static struct jit_process *find_process(struct jit_names *names, pid_t pid, int64_t start_ns)
{
	vec_for_each(process, &names->processes)
		if ((*process)->pid == pid && (*process)->start_ns == start_ns)
			return *process;
	make_room(names);
	vec_push(&names->processes, process_create(pid, start_ns));
	return vec_last(&names->processes);
}

static uint32_t unnamed_frame(struct jit_names *names, struct jit_process *process,
			      uint64_t address)
{
	const union map_value *earlier = map_find(&process->unnamed, address);

	if (earlier)
		return earlier->number;

	struct frame_row row = frame_named(names, UNKNOWN_FUNCTION);

	if (names->provisional_frames == MAX_PROVISIONAL_FRAMES)
		return writer_frame(names->writer, &row);
	names->provisional_frames++;
	return map_at(&process->unnamed, address)->number = writer_provisional_frame(names->writer,
										     &row);
}

uint32_t jit_names_frame(struct jit_names *names, pid_t pid, int64_t start_ns, uint64_t address)
{
	struct jit_process *process = find_process(names, pid, start_ns);

	process->used_ns = clock_now_ns();
	if (process->used_ns - process->read_ns > REREAD_INTERVAL_NS) {
		read_new_lines(process);
		process->read_ns = process->used_ns;
	}

	struct jit_symbol *symbol = perf_map_find(&process->map, address);

	if (!symbol)
		return unnamed_frame(names, process, address);
	if (!symbol->frame_id) {
		struct frame_row row = frame_named(names, perf_map_name(&process->map, symbol));

		symbol->frame_id = writer_frame(names->writer, &row);
	}
	return symbol->frame_id;
}
