/* make and bash are read by the walks that BPF shares, and other programs by their probes. */
#include "tracer/probe/origin/starter.h"

#include "base/path.h"
#include "schema/code_words.h"
#include "tracer/probe/origin/bash_site.h"
#include "tracer/probe/origin/make_site.h"
#include "tracer/probe/origin/site_reader.h"
#include "tracer/probe/threads.h"
#include "tracer/procfs/procfs.h"

enum starter_state { STARTER_UNOPENED, STARTER_OPEN, STARTER_UNREADABLE };

struct starter {
	const struct probe *probe;
	struct event *exec;
	struct probed_process process;
	enum starter_state state;
	void *probe_state; /* for make and bash, NULL */
	struct site_program program;
	bool has_our_user;
	bool has_our_pids; /* it is in the recorder's pid namespace */
};

struct job_ticket {
	struct inbox *inbox;
	struct site_program program;
	pid_t make_pid, pid, inner_pid;
	bool has_our_user;
};

static enum site_tool tool_of(const struct starter *starter)
{
	return site_tool_named(path_base(starter->process.exe));
}

struct starter *starter_create(pid_t pid, const struct event_exec *exec, struct inbox *inbox)
{
	const struct probe *probe = exec->exe ? probe_for(exec) : NULL;

	if (!probe || (!probe->read_origin && !site_tool_named(path_base(exec->exe))))
		return NULL;

	struct starter *starter = NEW(struct starter);
	struct event event = { EVENT_EXEC, .exec = { .exe = exec->exe, .cwd = exec->cwd } };

	/* A shell's arguments may be long, and only probes use them. */
	if (probe->read_origin) {
		event.exec.argv_raw = exec->argv_raw;
		event.exec.argv_size = exec->argv_size;
	}
	starter->probe = probe;
	starter->exec = event_copy(&event);
	exec = &starter->exec->exec;
	starter->process = (struct probed_process){
		pid, 0, exec->exe, exec->cwd, exec->argv_raw, exec->argv_size, inbox
	};
	return starter;
}

/* A subshell is laid out as its parent is. A probe's state may hold more, so it starts afresh. */
struct starter *starter_for_child(const struct starter *parent, pid_t pid)
{
	if (!parent || parent->state == STARTER_UNREADABLE || parent->program.tool == SITE_MAKE)
		return NULL;

	struct starter *child = starter_create(pid, &parent->exec->exec, parent->process.inbox);

	if (child && parent->program.tool) {
		child->state = STARTER_OPEN;
		child->program = parent->program;
		child->has_our_user = parent->has_our_user;
	}
	return child;
}

void starter_destroy(struct starter *starter)
{
	if (!starter)
		return;
	if (starter->probe_state)
		starter->probe->close(starter->probe_state);
	free(starter->exec);
	free(starter);
}

static struct error *open_site_program(const struct probed_process *process, void **state)
{
	return site_open(&process->exports, site_tool_named(path_base(process->exe)),
			 *state = NEW(struct site_program));
}

static bool open_starter(struct starter *starter, struct reader *reader)
{
	static const struct probe site_probe = { .open = open_site_program, .close = free };
	struct probed_process *process = &starter->process;
	AUTO_ERROR struct error *error =
		reader_open(reader, tool_of(starter) ? &site_probe : starter->probe, process,
			    &starter->probe_state);
	struct proc_status status;

	if (error)
		inbox_post_note(process->inbox, NOTE_PROBE, "%s", error->message);
	if (!tool_of(starter) || !starter->probe_state)
		return !error && starter->probe_state;

	AUTO_FREE struct site_program *program = TAKE_PTR(starter->probe_state);

	starter->program = *program;
	if (!program->tool || !procfs_status(process->pid, &status))
		return false;
	starter->has_our_user = status.uid == geteuid();
	starter->has_our_pids = status.inner_tid == process->pid;
	return true;
}

static void read_with_probe(struct starter *starter, struct memory *memory, pid_t tid,
			    pid_t child_pid)
{
	const struct probed_process *process = &starter->process;
	struct probed_thread thread = {};
	AUTO_TEXT struct text file = {};
	struct event event = { EVENT_ORIGIN, child_pid, child_pid,
			       .origin.parent_pid = process->pid };

	if (!probed_thread_identify(&thread, process->pid, tid) ||
	    !starter->probe->read_origin(starter->probe_state, &thread, &file,
					 &event.origin.line) ||
	    memory->failed || *text_string(&file) != '/')
		return;
	event.origin.file = text_string(&file);
	inbox_post_now(process->inbox, &event);
}

static struct job_ticket *ticket_create(const struct starter *make, pid_t pid)
{
	struct probed_thread child = { .inner_tid = pid };

	if (!make->has_our_pids && !probed_thread_identify(&child, pid, pid))
		return NULL;
	return xmemdup(&(struct job_ticket){ make->process.inbox, make->program, make->process.pid,
					     pid, child.inner_tid, make->has_our_user },
		       sizeof(struct job_ticket));
}

struct job_ticket *starter_read_fork(struct starter *starter, struct reader *reader, pid_t tid,
				     pid_t child_pid)
{
	const struct site_program *program = &starter->program;
	AUTO_SITE_READER struct site_reader site = { &reader->memory };

	reader_turn_to(reader, starter->process.pid);
	if (starter->state == STARTER_UNOPENED)
		starter->state = open_starter(starter, reader) ? STARTER_OPEN : STARTER_UNREADABLE;
	if (starter->state != STARTER_OPEN)
		return NULL;
	memory_begin_walk(&reader->memory);
	if (!program->tool)
		read_with_probe(starter, &reader->memory, tid, child_pid);
	else if (program->tool == SITE_MAKE ? make_read_call(&site, program, &site.numbers) :
					      bash_read_site(&site, program, &site.numbers))
		site_post(&site, starter->process.inbox, starter->process.pid, child_pid,
			  starter->has_our_user);
	else if (program->tool == SITE_MAKE)
		return ticket_create(starter, child_pid);
	return NULL;
}

/* Gives 0 for the job if the child is a call of $(shell) after all, or if make cannot be read. */
static bool find_job(const struct job_ticket *ticket, struct reader *reader, uint64_t *job)
{
	struct site_reader site = { &reader->memory };

	reader_turn_to(reader, ticket->make_pid);
	memory_begin_walk(&reader->memory);
	*job = make_find_job(&site, &ticket->program, ticket->inner_pid);
	if (*job)
		return true;
	/* make is running, and may have freed a job under the walk. */
	memory_begin_walk(&reader->memory);
	return (pid_t)site_u32(&site, ticket->program.symbols[MAKE_SHELL_FUNCTION_PID]) ==
		       ticket->inner_pid ||
	       reader->memory.failed;
}

bool job_ticket_is_due(const struct job_ticket *ticket, struct reader *reader)
{
	return find_job(ticket, reader, &(uint64_t){ 0 });
}

bool job_ticket_redeem(const struct job_ticket *ticket, struct reader *reader)
{
	AUTO_SITE_READER struct site_reader site = { &reader->memory };
	uint64_t job;

	if (!find_job(ticket, reader, &job))
		return false;
	if (job) {
		make_read_job(&site, &ticket->program, job, &site.numbers);
		site_post(&site, ticket->inbox, ticket->make_pid, ticket->pid,
			  ticket->has_our_user);
	}
	return true;
}
