/* Handing the model's changes over, and forgetting the tasks that have ended. */
#include "base/units.h"
#include "tracer/model/model.h"

/* How long after a task's end its final figures may come: a large process is slow to tear down. */
#define LINGER_NS (10 * NS_PER_S)
#define REAPED_LINGER_NS (200 * NS_PER_MS)

static bool ended_before(int64_t end_ns, int64_t now_ns, int64_t linger_ns)
{
	return now_ns == MODEL_END || (known(end_ns) && end_ns < now_ns - linger_ns);
}

/* A later task may have taken the number over. */
static void forget(struct map *by_number, pid_t number, const void *task)
{
	if (map_get(by_number, number) == task)
		map_remove(by_number, number);
}

static void flush_threads(struct model *model, struct process *process, int64_t now_ns,
			  const struct model_sink *sink)
{
	size_t kept = 0;

	vec_for_each(item, &process->threads) {
		struct thread *thread = *item;

		if (TAKE(thread->changed, false))
			sink->thread_changed(sink->context, thread);
		/* The main thread stays: an exec from any other is reported under its number. */
		if (now_ns == MODEL_END || (thread->current_tid != process->pid &&
					    ended_before(thread->end_ns, now_ns, LINGER_NS))) {
			if (sink->thread_retired)
				sink->thread_retired(sink->context, thread);
			forget(&model->by_tid, thread->current_tid, thread);
			thread_retire(thread);
		} else {
			process->threads.items[kept++] = thread;
		}
	}
	process->threads.count = kept;
}

void model_flush(struct model *model, int64_t now_ns, const struct model_sink *sink)
{
	size_t kept = 0;

	vec_for_each(item, &model->processes) {
		struct process *process = *item;
		/* One that SIGTERM ended stays for the last look, which may come a little later. */
		bool settled = process->reaped && !process->readings_due &&
			       !process_was_terminated(process) &&
			       !origin_is_awaited(process, now_ns);
		bool over = ended_before(process->end_ns, now_ns,
					 settled ? REAPED_LINGER_NS : LINGER_NS);
		bool execs_final = over || !process_awaits_exec_report(process, now_ns);

		if (process->job && process->job->reported)
			process->changed |= !TAKE(process->job_was_reported, true);
		flush_threads(model, process, over ? MODEL_END : now_ns, sink);
		if (TAKE(process->changed, !execs_final))
			sink->process_changed(sink->context, process, execs_final);
		if (over) {
			sink->process_retired(sink->context, process);
			forget(&model->by_pid, process->pid, process);
			process_destroy(process);
		} else {
			model->processes.items[kept++] = process;
		}
	}
	model->processes.count = kept;
}

void model_deinit(struct model *model)
{
	vec_for_each(process, &model->processes)
		process_destroy(*process);
	vec_deinit(&model->processes);
	map_deinit(&model->by_pid);
	map_deinit(&model->by_tid);
}
