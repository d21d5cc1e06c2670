/* Reading a proctree log from a file, and storing what it says in a recording's tables. */
#include "tree/proctree/import.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/program.h"
#include "schema/write/writer.h"

/* A log shows an event this early. */
#define HEAD_BYTES (64 * KIB)

struct error *proctree_read(const char *path, struct text *text)
{
	bool from_stdin = !strcmp(path, "-");
	AUTO_CLOSE int fd = from_stdin ? dup(STDIN_FILENO) :
					 open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	AUTO_TEXT struct text rest = {};
	struct stat status;

	if (fd < 0 || fstat(fd, &status) ||
	    !(from_stdin || S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode)))
		return NULL;
	/* Only the open must not wait: a pipe that has no writer then reads as empty. */
	if (!from_stdin)
		fcntl(fd, F_SETFL, 0);
	if (!text_read_fd(text, fd, HEAD_BYTES))
		return error_from_errno("cannot read %s", path);
	if (!proctree_log_detect(text_string(text))) {
		text_truncate(text, 0);
		return !from_stdin ? NULL :
				     error_remedy(error_new("standard input is not a proctree log"),
						  "give a recording by its name");
	}
	if (!text_read_fd(&rest, fd, PROCTREE_MAX_BYTES - HEAD_BYTES + 1))
		return error_from_errno("cannot read %s", path);
	if (text->count + rest.count > PROCTREE_MAX_BYTES)
		return error_new("cannot read %s: a proctree log may take at most %s", path,
				 format_size(PROCTREE_MAX_BYTES).text);
	text_append(text, text_string(&rest), rest.count);
	return NULL;
}

/* A log has no figures by exec. Each process gets one exec, since tools are charged by exec. */
static void put_process(struct writer *writer, const struct logged_process *process, uint32_t id)
{
	const struct process_row row = {
		.id = id,
		.parent_id = process->parent,
		.pid = process->pid,
		.tool_id = writer_tool(writer, process->name),
		.command_id = writer_command_line(writer, process->cmdline),
		.execs = 1,
		.start_ns = process->start_ns,
		.end_ns = process->end_ns,
		.cpu_ns = known_sum(process->user_ns, process->sys_ns),
		.user_ns = process->user_ns,
		.fork_cpu_ns = UNKNOWN,
		.fork_user_ns = UNKNOWN,
		.queued_ns = process->queued_ns,
		.max_rss_bytes = process->max_rss_bytes,
		.read_bytes = UNKNOWN,
		.write_bytes = UNKNOWN,
		.threads = process->threads,
		.exit_code = process->exit_code,
		.signal = process->signal,
		.held_ns = UNKNOWN,
		.oom_killed = UNKNOWN,
	};

	writer_put_process(writer, &row);
	writer_put_exec(writer, &(struct exec_row){
					.id = id,
					.process_id = id,
					.seq = 1,
					.tool_id = row.tool_id,
					.command_id = row.command_id,
					.start_ns = UNKNOWN,
					.cpu_ns = row.cpu_ns,
					.user_ns = row.user_ns,
				});
}

static void put_run(struct writer *writer, const struct proctree_log *log)
{
	const struct logged_process *root = log->processes.count ? log->processes.items : NULL;
	const struct run_row run = {
		.run_id = "",
		.version = STACKPULSE_VERSION,
		.command = root ? root->cmdline ?: root->name : NULL,
		.state = "complete",
		.capture = PROCTREE_CAPTURE,
		.cpus = UNKNOWN,
		.wall_ns = log->end_ns,
		.exit_code = root ? root->exit_code : UNKNOWN,
		.signal = root ? root->signal : UNKNOWN,
		.frequency_hz = UNKNOWN,
		.lost_records = UNKNOWN,
		.recorder_cpu_ns = UNKNOWN,
		.command_cpu_ns = UNKNOWN,
		.memory_bytes = UNKNOWN,
		.attached_pid = UNKNOWN,
		.throttled_ns = UNKNOWN,
		.memory_limit_bytes = UNKNOWN,
		.oom_kills = UNKNOWN,
	};

	writer_put_run(writer, &run);
}

struct error *proctree_import(const char *name, const struct proctree_log *log, struct db **out)
{
	struct writer *writer;

	TRY(writer_create(NULL, &writer));
	for (size_t i = 0; i < log->processes.count; i++)
		put_process(writer, &log->processes.items[i], i + 1);
	put_run(writer, log);
	return writer_open_for_reading(writer, name, out);
}
