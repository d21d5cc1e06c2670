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
	struct site_process site; /* only for make and bash */
	uint64_t bash_sources; /* the head of BASH_SOURCE, which takes half of a walk to find */
};

struct job_ticket {
	struct site_process make;
	pid_t pid, inner_pid;
};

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
	if (!parent || parent->state == STARTER_UNREADABLE ||
	    parent->site.program.tool == SITE_MAKE)
		return NULL;

	struct starter *child = starter_create(pid, &parent->exec->exec, parent->process.inbox);

	if (child && parent->site.program.tool) {
		child->state = STARTER_OPEN;
		child->site = parent->site;
		child->site.pid = pid;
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

static struct error *open_site(const struct probed_process *process, void **state)
{
	return site_open(process, site_tool_named(path_base(process->exe)),
			 *state = NEW(struct site_process));
}

static bool open_starter(struct starter *starter, struct reader *reader)
{
	static const struct probe site_probe = { .open = open_site, .close = free };
	const struct probe *probe = starter->probe->read_origin ? starter->probe : &site_probe;
	AUTO_ERROR struct error *error = reader_open(reader, probe, &starter->process,
						     &starter->probe_state);

	if (error)
		inbox_post_note(starter->process.inbox, NOTE_PROBE, "%s", error->message);
	if (probe != &site_probe || !starter->probe_state)
		return !error && starter->probe_state;

	AUTO_FREE struct site_process *site = TAKE_PTR(starter->probe_state);

	starter->site = *site;
	return site->program.tool;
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

static void read_bash(struct starter *bash, struct memory *memory, pid_t child_pid)
{
	const struct site_program *program = &bash->site.program;
	AUTO_SITE_READER struct site_reader site = { memory };

	if (!bash->bash_sources)
		bash->bash_sources = bash_find_array(&site, program, "BASH_SOURCE");
	if (bash_read_site(&site, program, bash->bash_sources, &site.numbers))
		site_post(&site, &bash->site, child_pid);
}

static struct job_ticket *read_make(const struct starter *make, struct memory *memory,
				    pid_t child_pid)
{
	AUTO_SITE_READER struct site_reader site = { memory };
	struct probed_thread child = { .inner_tid = child_pid };

	if (make_read_call(&site, &make->site.program, &site.numbers)) {
		site_post(&site, &make->site, child_pid);
		return NULL;
	}
	if (!make->site.has_our_pids && !probed_thread_identify(&child, child_pid, child_pid))
		return NULL;

	struct job_ticket ticket = { make->site, child_pid, child.inner_tid };

	return xmemdup(&ticket, sizeof(ticket));
}

struct job_ticket *starter_read_fork(struct starter *starter, struct reader *reader, pid_t tid,
				     pid_t child_pid)
{
	reader_turn_to(reader, starter->process.pid);
	if (starter->state == STARTER_UNOPENED)
		starter->state = open_starter(starter, reader) ? STARTER_OPEN : STARTER_UNREADABLE;
	if (starter->state != STARTER_OPEN)
		return NULL;
	memory_begin_walk(&reader->memory);
	if (starter->site.program.tool == SITE_MAKE)
		return read_make(starter, &reader->memory, child_pid);
	if (starter->site.program.tool == SITE_BASH)
		read_bash(starter, &reader->memory, child_pid);
	else
		read_with_probe(starter, &reader->memory, tid, child_pid);
	return NULL;
}

static uint64_t find_job(const struct job_ticket *ticket, struct reader *reader,
			 enum job_search search)
{
	const struct site_program *program = &ticket->make.program;
	struct site_reader site = { &reader->memory };

	reader_turn_to(reader, ticket->make.pid);
	memory_begin_walk(&reader->memory);
	if (search == SEARCH_ALL_JOBS)
		return make_find_job(&site, program, ticket->inner_pid);

	uint64_t job = site_pointer(&site, program->symbols[MAKE_CHILDREN]);

	return (pid_t)site_u32(&site, job + program->job.pid) == ticket->inner_pid ? job : 0;
}

/* make does not sleep between a fork and the listing of its job, except for the disk. */
bool job_ticket_is_due(const struct job_ticket *ticket, struct reader *reader)
{
	struct proc_stat make;

	return find_job(ticket, reader, SEARCH_ALL_JOBS) ||
	       !procfs_stat(ticket->make.pid, ticket->make.pid, &make) ||
	       !strchr("RDt", make.state);
}

bool job_ticket_redeem(const struct job_ticket *ticket, struct reader *reader,
		       enum job_search search)
{
	AUTO_SITE_READER struct site_reader site = { &reader->memory };
	uint64_t job = find_job(ticket, reader, search);

	if (!job)
		return false;
	make_read_job(&site, &ticket->make.program, job, &site.numbers);
	site_post(&site, &ticket->make, ticket->pid);
	site_post_verdict(&site, &ticket->make, &reader->verdicts, job);
	return true;
}
