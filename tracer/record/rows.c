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

static struct exec_ids stored_ids(struct writer *writer, struct exec *exec)
{
	if (!exec)
		return (struct exec_ids){};
	if (!exec->stored.valid)
		exec->stored = (struct exec_ids){
			.valid = true,
			.tool = writer_tool(writer, exec->tool),
			.command = writer_command(writer, exec->argv_raw, exec->argv_size),
			.exe = writer_string(writer, exec->exe),
			.cwd = writer_string(writer, exec->cwd),
			.source = writer_string(writer, exec->paths.source),
			.output = writer_string(writer, exec->paths.output),
		};
	return exec->stored;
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
	struct exec_ids ids = stored_ids(rows->writer, exec);
	struct cpu_time part = process_cpu_part(process, cpu_ns, seq);
	struct exec_row row = {
		.id = exec->id,
		.process_id = process->id,
		.seq = seq,
		.tool_id = ids.tool,
		.command_id = ids.command,
		.exe_id = ids.exe,
		.cwd_id = ids.cwd,
		.start_ns = rows_time(rows, exec->start_ns),
		.cpu_ns = part.cpu_ns,
		.user_ns = part.user_ns,
	};

	writer_put_exec(rows->writer, &row);
}

void rows_put_process(struct rows *rows, const struct process *process)
{
	struct event_thread_exit totals = process_totals(process);
	struct cpu_time before_exec = process_cpu_part(process, totals.cpu_ns, 0);
	struct exec_ids ids = stored_ids(rows->writer, process_exec(process));
	struct process_row row = {
		.id = process->id,
		.parent_id = process->parent_id,
		.depth = process->depth,
		.pid = process->pid,
		.tool_id = ids.tool,
		.fork_tool_id = stored_ids(rows->writer, process->inherited).tool,
		.command_id = ids.command,
		.exe_id = ids.exe,
		.cwd_id = ids.cwd,
		.source_id = ids.source,
		.output_id = ids.output,
		.target_id = writer_string(rows->writer, process->target),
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
		.oom_killed = UNKNOWN,
	};

	split_wait_status(process->usage.wait_status, &row.exit_code, &row.signal);
	for (size_t i = 0; i < process->execs.count; i++)
		put_exec(rows, process, i + 1, totals.cpu_ns);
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
		writer_add_sample(rows->writer, &held->row,
				  stored_ids(rows->writer, held->exec).tool, held->leaf_frame_id);
		exec_release(held->exec);
		written++;
	}
	vec_splice(&rows->held, 0, written, 0);
}
