/* From the model to the recording's rows. */
#include "tracer/record/rows.h"

#include <sys/wait.h>

int64_t rows_time(const struct rows *rows, int64_t event_ns)
{
	return known(event_ns) ? MIN(event_ns, rows->end_ns) - rows->start_ns : UNKNOWN;
}

void split_wait_status(int64_t wait_status, int64_t *exit_code, int64_t *signal)
{
	int status = (int)wait_status;

	*exit_code = known(wait_status) && WIFEXITED(status) ? WEXITSTATUS(status) : UNKNOWN;
	*signal = known(wait_status) && WIFSIGNALED(status) ? WTERMSIG(status) : UNKNOWN;
}

/* What the recording holds of an exec. It is kept for as long as anything else refers to that. */
struct stored_exec {
	struct exec *exec;
	unsigned int revision; /* of the exec, when these ids were taken */
	uint32_t tool, command, resolved_command, variables, exe, cwd, source, output;
	uint32_t response_files, environment;
	bool superseded; /* its row was written after the next exec, and so has its CPU time */
};

static struct stored_exec store_strings(struct writer *writer, struct exec *exec)
{
	return (struct stored_exec){
		.exec = exec,
		.revision = exec->revision,
		.tool = writer_tool(writer, exec->tool),
		.command = writer_command(writer, exec->argv_raw, exec->argv_size),
		.resolved_command = writer_command(writer, exec->resolved_raw, exec->resolved_size),
		.variables = writer_command(writer, exec->variables_raw, exec->variables_size),
		.response_files = writer_command(writer, exec->response_files_raw,
						 exec->response_files_size),
		.environment = writer_command(writer, exec->environment.changes.items,
					      exec->environment.changes.count),
		.exe = writer_string(writer, exec->exe),
		.cwd = writer_string(writer, exec->cwd),
		.source = writer_string(writer, exec->paths.source),
		.output = writer_string(writer, exec->paths.output),
	};
}

static struct stored_exec *stored_exec(struct rows *rows, struct exec *exec)
{
	union map_value *slot = map_at(&rows->stored_execs, exec->id);
	struct stored_exec *stored = slot->pointer;

	if (!stored) {
		stored = slot->pointer = NEW(struct stored_exec);
		*stored = store_strings(rows->writer, exec_share(exec));
	} else if (stored->revision != exec->revision) {
		*stored = store_strings(rows->writer, exec);
	}
	return stored;
}

/* All 0 for NULL. */
static struct stored_exec stored_ids(struct rows *rows, struct exec *exec)
{
	return exec ? *stored_exec(rows, exec) : (struct stored_exec){};
}

static void stored_exec_destroy(struct stored_exec *stored)
{
	exec_release(stored->exec);
	free(stored);
}

void rows_forget_unused_execs(struct rows *rows)
{
	AUTO_VEC u32_vec unused = {};

	map_for_each(slot, &rows->stored_execs)
		if (((struct stored_exec *)slot->value.pointer)->exec->references == 1)
			vec_push(&unused, slot->key);
	vec_for_each(id, &unused)
		stored_exec_destroy(map_remove(&rows->stored_execs, *id).pointer);
}

void rows_deinit(struct rows *rows)
{
	vec_for_each(held, &rows->held)
		exec_release(held->exec);
	vec_deinit(&rows->held);
	map_for_each(slot, &rows->stored_execs)
		stored_exec_destroy(slot->value.pointer);
	map_deinit(&rows->stored_execs);
}

void rows_put_thread(struct rows *rows, const struct thread *thread)
{
	struct thread_row row = {
		.id = thread->id,
		.process_id = thread->process->id,
		.tid = thread->tid,
		.name_id = writer_string(rows->writer, thread->name),
		.start_ns = rows_time(rows, thread->start_ns),
		.end_ns = rows_time(rows, thread->end_ns),
		.cpu_ns = thread_totals(thread).cpu_ns,
	};

	writer_put_thread(rows->writer, &row);
}

static void put_exec(struct rows *rows, const struct process *process, size_t seq, int64_t cpu_ns)
{
	struct exec *exec = process->execs.items[seq - 1];
	struct stored_exec ids = stored_ids(rows, exec);
	struct cpu_time part = process_cpu_part(process, cpu_ns, seq);
	struct exec_row row = {
		.id = exec->id,
		.process_id = process->id,
		.seq = seq,
		.tool_id = ids.tool,
		.command_id = ids.command,
		.resolved_command_id = ids.resolved_command,
		.variables_id = ids.variables,
		.response_files_id = ids.response_files,
		.environment_id = ids.environment,
		.exe_id = ids.exe,
		.cwd_id = ids.cwd,
		.start_ns = rows_time(rows, exec->start_ns),
		.cpu_ns = part.cpu_ns,
		.user_ns = part.user_ns,
	};

	writer_put_exec(rows->writer, &row);
}

/* A process may exec thousands of times, so until it ends only the rows that can change are put. */
static void put_execs(struct rows *rows, const struct process *process, int64_t cpu_ns)
{
	struct exec *const *execs = process->execs.items;
	size_t count = process->execs.count, settled = known(process->end_ns) ? 0 : count;

	while (settled && !stored_exec(rows, execs[settled - 1])->superseded)
		settled--;
	for (size_t i = settled; i < count; i++) {
		put_exec(rows, process, i + 1, cpu_ns);
		stored_exec(rows, execs[i])->superseded = i + 1 < count && execs[i + 1]->described;
	}
}

void rows_put_process(struct rows *rows, const struct process *process, struct step_name name,
		      bool with_execs)
{
	struct event_thread_exit totals = process_totals(process);
	struct cpu_time before_exec = process_cpu_part(process, totals.cpu_ns, 0);
	struct stored_exec ids = stored_ids(rows, process_exec(process));
	struct process_row row = {
		.id = process->id,
		.parent_id = process->parent_id,
		.depth = process->depth,
		.pid = process->pid,
		.tool_id = ids.tool,
		.fork_tool_id = stored_ids(rows, process->inherited).tool,
		.command_id = ids.command,
		.exe_id = ids.exe,
		.cwd_id = ids.cwd,
		.source_id = ids.source,
		.output_id = ids.output,
		.target_id = writer_string(rows->writer, name.target),
		.rule_id = writer_string(rows->writer, name.rule),
		.origin_file_id = writer_string(rows->writer, name.origin_file),
		.origin_line = name.origin_line,
		.cache = name.cache,
		.origin_variable_id = writer_string(
			rows->writer, process->is_job ? process->job->variable : NULL),
		.execs = process->execs.count,
		.partial = process_is_partial(process),
		.start_ns = rows_time(rows, process->start_ns),
		.end_ns = rows_time(rows, process->end_ns),
		.cpu_ns = totals.cpu_ns,
		.user_ns = process_cpu_part(process, totals.cpu_ns, ALL_PARTS).user_ns,
		.fork_cpu_ns = before_exec.cpu_ns,
		.fork_user_ns = before_exec.user_ns,
		.queued_ns = totals.queued_ns,
		.max_rss_bytes = totals.max_rss_bytes,
		.read_bytes = totals.read_bytes,
		.write_bytes = totals.write_bytes,
		.threads = process->all_threads,
		.samples = process->samples,
		.held_ns = process->held_ns,
		.oom_killed = process->oom_killed,
	};

	split_wait_status(process->usage.wait_status, &row.exit_code, &row.signal);
	if (with_execs)
		put_execs(rows, process, totals.cpu_ns);
	writer_put_process(rows->writer, &row);
}

void rows_put_counters(struct rows *rows, const struct process *process)
{
	vec_for_each(total, &process->counters)
		writer_add_counter(rows->writer, process->id, total->name, total->value,
				   total->scaled);
}

struct sample_row rows_sample(const struct rows *rows, const struct thread *thread,
			      const struct event *event, struct resolved_stack stack)
{
	const struct exec *exec = process_exec(thread->process);

	return (struct sample_row){
		.process_id = thread->process->id,
		.exec_id = exec ? exec->id : 0,
		.thread_id = thread->id,
		.stack_id = stack.stack_id,
		.time_ns = rows_time(rows, event->time_ns),
		.weight = event->sample.weight,
		.stack_end = stack.end,
	};
}

void rows_hold_sample(struct rows *rows, const struct thread *thread, const struct event *event,
		      struct resolved_stack stack)
{
	vec_push(&rows->held,
		 (struct held_sample){ rows_sample(rows, thread, event, stack), stack.leaf_frame_id,
				       exec_share(process_exec(thread->process)) });
}

void rows_release_samples(struct rows *rows, int64_t give_up_ns)
{
	size_t written = 0;

	vec_for_each(held, &rows->held) {
		if (held->exec && !held->exec->described &&
		    held->row.time_ns > rows_time(rows, give_up_ns))
			break;
		writer_add_sample(rows->writer, &held->row, stored_ids(rows, held->exec).tool,
				  held->leaf_frame_id);
		exec_release(held->exec);
		written++;
	}
	vec_splice(&rows->held, 0, written, 0);
}
