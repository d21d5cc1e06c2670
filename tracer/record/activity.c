/* Waits and file accesses. */
#include "tracer/record/activity.h"

#include "base/dict.h"

static void destroy_paths(struct dict *paths)
{
	if (paths)
		dict_deinit(paths);
	free(paths);
}

void activity_deinit(struct activity *activity)
{
	map_for_each(slot, &activity->waits)
		free(slot->value.pointer);
	map_for_each(slot, &activity->files)
		destroy_paths(slot->value.pointer);
	map_deinit(&activity->waits);
	map_deinit(&activity->files);
}

void activity_begin_wait(struct activity *activity, const struct sample_row *wait)
{
	union map_value *slot = map_at(&activity->waits, wait->thread_id);

	free(slot->pointer);
	slot->pointer = xmemdup(wait, sizeof(*wait));
}

void activity_end_wait(struct activity *activity, const struct thread *thread, int64_t time_ns)
{
	AUTO_FREE struct sample_row *wait = map_remove(&activity->waits, thread->id).pointer;

	if (!wait)
		return;
	wait->weight = rows_time(activity->rows, time_ns) - wait->time_ns;
	if (wait->weight > 0)
		writer_add_wait(activity->rows->writer, wait);
}

void activity_add_file(struct activity *activity, const struct process *process,
		       const struct event *event)
{
	union map_value *paths = map_at(&activity->files, process->id);

	if (!paths->pointer)
		paths->pointer = NEW(struct dict);

	int64_t *kinds_seen = &dict_at_string(paths->pointer, event->file.path)->value.number;
	int64_t kind = 1 << event->file.access;

	if (!(*kinds_seen & kind))
		writer_add_file(activity->rows->writer, process->id,
				rows_time(activity->rows, event->time_ns), event->file.path,
				event->file.access, event->file.old_path);
	*kinds_seen |= kind;
}

void activity_forget_process(struct activity *activity, const struct process *process)
{
	destroy_paths(map_remove(&activity->files, process->id).pointer);
}
