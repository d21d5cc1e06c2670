/* Reading command lines from procfs, and making sure that each belongs to its exec. */
#include "tracer/capture/proc/exec_reader.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/map.h"
#include "tracer/capture/tool/tool_context.h"
#include "tracer/procfs/procfs.h"

/* An exec that has no arguments after this long is given up, since it holds back all events. */
#define PATIENCE_NS (500 * NS_PER_MS)

struct task {
	pid_t pid;
	int64_t since_ns; /* earlier records are another capture's business */
	bool restarts;
	bool unmapped; /* an exec has begun, and nothing has been mapped yet */

	int64_t exec_ns; /* of the exec that is still to be described, or 0 */
	struct event *reading, *expected; /* of type EVENT_EXEC, or NULL */
	int64_t read_ns;
};

struct exec_reader {
	pthread_mutex_t lock;
	struct inbox *inbox;
	bool all;
	struct map tasks; /* by pid */
	VEC(struct task *) open; /* those with an exec_ns */
};

struct exec_reader *exec_reader_create(struct inbox *inbox, bool all)
{
	struct exec_reader *exec_reader = NEW(struct exec_reader);

	pthread_mutex_init(&exec_reader->lock, NULL);
	exec_reader->inbox = inbox;
	exec_reader->all = all;
	return exec_reader;
}

static void task_destroy(struct task *task)
{
	free(task->reading);
	free(task->expected);
	free(task);
}

void exec_reader_destroy(struct exec_reader *exec_reader)
{
	map_for_each(slot, &exec_reader->tasks)
		task_destroy(slot->value.pointer);
	map_deinit(&exec_reader->tasks);
	vec_deinit(&exec_reader->open);
	pthread_mutex_destroy(&exec_reader->lock);
	free(exec_reader);
}

static struct task *task_at(struct exec_reader *exec_reader, pid_t pid)
{
	union map_value *slot = map_at(&exec_reader->tasks, pid);

	if (!slot->pointer) {
		struct task *task = NEW(struct task);

		task->pid = pid;
		slot->pointer = task;
	}
	return slot->pointer;
}

void exec_reader_expect(struct exec_reader *exec_reader, pid_t pid, const struct event_exec *exec)
{
	task_at(exec_reader, pid)->expected =
		event_copy(&(struct event){ EVENT_EXEC, pid, pid, .exec = *exec });
}

void exec_reader_adopt(struct exec_reader *exec_reader, pid_t pid, bool restarts)
{
	pthread_mutex_lock(&exec_reader->lock);

	struct task *task = task_at(exec_reader, pid);

	task->since_ns = clock_now_ns();
	task->restarts = restarts;
	pthread_mutex_unlock(&exec_reader->lock);
}

bool exec_reader_has_adopted(struct exec_reader *exec_reader)
{
	pthread_mutex_lock(&exec_reader->lock);

	bool any = !exec_reader->all && exec_reader->tasks.count;

	pthread_mutex_unlock(&exec_reader->lock);
	return any;
}

/* Ends the task's open exec. Its reading counts only if no other exec can have come before it. */
static void settle(struct exec_reader *exec_reader, struct task *task, bool confirmed)
{
	if (!task->exec_ns)
		return;

	AUTO_FREE struct event *reading = TAKE_PTR(task->reading);
	AUTO_FREE struct event *expected = TAKE_PTR(task->expected);
	struct event *exec = confirmed && reading ? reading : expected;

	if (exec && expected && !exec->exec.environment_raw) {
		exec->exec.environment_raw = expected->exec.environment_raw;
		exec->exec.environment_size = expected->exec.environment_size;
	}
	if (exec) {
		exec->time_ns = task->exec_ns;
		inbox_post(exec_reader->inbox, exec);
	}
	task->exec_ns = 0;
	for (size_t i = 0; i < exec_reader->open.count; i++)
		if (exec_reader->open.items[i] == task)
			exec_reader->open.items[i] = vec_pop(&exec_reader->open);
}

static bool see_exec(struct exec_reader *exec_reader, struct task *task, int64_t time_ns)
{
	settle(exec_reader, task, task->read_ns < time_ns);
	task->unmapped = true;
	if (TAKE(task->restarts, false))
		return false;
	task->exec_ns = time_ns;
	vec_push(&exec_reader->open, task);
	return true;
}

/*
 * perf leaves a process whose exec gains privileges, with an exit record before the first mapping.
 * Such a process lives on, and only polling can tell more.
 */
static bool see_exit(struct exec_reader *exec_reader, struct task *task, const struct event *event)
{
	bool lives_on = task->unmapped;

	/* A pid is not given out again so soon, so even a later reading is this process's. */
	settle(exec_reader, task, true);
	task_destroy(map_remove(&exec_reader->tasks, event->pid).pointer);
	if (lives_on)
		inbox_post(exec_reader->inbox,
			   &(struct event){ EVENT_PARTIAL, event->pid, event->pid, event->time_ns,
					    .unwatched = true });
	return !lives_on;
}

static struct task *followed_task(struct exec_reader *exec_reader, pid_t pid, int64_t time_ns)
{
	struct task *task = map_get(&exec_reader->tasks, pid);

	return task && task->since_ns <= time_ns ? task : NULL;
}

static bool see(struct exec_reader *exec_reader, const struct event *event)
{
	struct task *task = followed_task(exec_reader, event->pid, event->time_ns);

	switch (event->type) {
	case EVENT_FORK:
		if (followed_task(exec_reader, event->fork.parent_pid, event->time_ns))
			task_at(exec_reader, event->pid);
		return true;
	case EVENT_EXEC_BEGIN:
		if (exec_reader->all)
			task = task_at(exec_reader, event->pid);
		return !task || see_exec(exec_reader, task, event->time_ns);
	case EVENT_MAP:
		if (task)
			task->unmapped = false;
		return true;
	case EVENT_THREAD_EXIT:
		return !task || event->tid != event->pid || see_exit(exec_reader, task, event);
	default:
		return true;
	}
}

bool exec_reader_see(struct exec_reader *exec_reader, const struct event *event)
{
	pthread_mutex_lock(&exec_reader->lock);

	bool keep = see(exec_reader, event);

	pthread_mutex_unlock(&exec_reader->lock);
	return keep;
}

static struct event *read_exec(pid_t pid)
{
	/* A further exec may have changed `exe`, so mappings tell that. */
	AUTO_FREE struct event *event = procfs_read_exec(pid, false);
	AUTO(tool_context_deinit) struct tool_context context = {};

	if (!event || !tool_context_wanted(&event->exec))
		return TAKE_PTR(event);
	tool_context_read(&context, pid, &event->exec, NULL, 0);
	return event_copy(event);
}

int64_t exec_reader_step(struct exec_reader *exec_reader, int64_t seen_until_ns)
{
	int64_t oldest_ns = INT64_MAX;

	pthread_mutex_lock(&exec_reader->lock);
	for (size_t i = exec_reader->open.count; i--;) {
		struct task *task = exec_reader->open.items[i];

		if (task->reading ? task->read_ns < seen_until_ns :
				    task->exec_ns < seen_until_ns - PATIENCE_NS) {
			settle(exec_reader, task, true);
			continue;
		}
		if (!task->reading) {
			task->reading = read_exec(task->pid);
			task->read_ns = clock_now_ns();
		}
		oldest_ns = MIN(oldest_ns, task->exec_ns);
	}
	pthread_mutex_unlock(&exec_reader->lock);
	return oldest_ns;
}
