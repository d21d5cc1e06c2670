/* Which processes share an origin. */
#include "tracer/model/origin.h"

#include "base/units.h"
#include "toolchain/jobs.h"
#include "toolchain/tools.h"
#include "tracer/model/process.h"

/* Where the capture does not report jobs, the prober may at its next round. */
#define POLL_DELAY_NS (2 * NS_PER_S)

static struct origin *origin_create(int64_t awaited_until_ns)
{
	struct origin *origin = NEW(struct origin);

	*origin = (struct origin){ .references = 1, .awaited_until_ns = awaited_until_ns };
	return origin;
}

static struct origin *origin_share(struct origin *origin)
{
	if (origin)
		origin->references++;
	return origin;
}

static void origin_release(struct origin *origin)
{
	if (!origin || --origin->references)
		return;
	free(origin->file);
	free(origin->rule);
	free(origin->variable);
	free(origin);
}

static bool runs_make(const struct exec *exec)
{
	return string_equal(tool_family(exec->exe ?: exec->tool), "make");
}

bool origin_is_driver(const struct exec *exec)
{
	const struct scheduler *scheduler = tool_scheduler(exec->tool);

	if (scheduler && (scheduler->recipes || scheduler->naming == NAMED_BY_MANIFEST))
		return true;
	if (tool_is_interpreter(exec->tool))
		return exec->paths.source || !exec->argv_raw;
	return tool_is_interpreter(exec->exe);
}

void origin_inherit(struct process *process, const struct process *parent)
{
	const struct exec *exec = process_exec(parent);

	process->is_job = exec && runs_make(exec);
	if (process->is_job) {
		process->job = origin_create(
			exec->origins_follow ? INT64_MAX : process->start_ns + POLL_DELAY_NS);
		process->origin = origin_share(process->job);
		return;
	}
	process->job = origin_share(parent->job);
	if (parent->origin && exec && !origin_is_driver(exec))
		process->origin = origin_share(parent->origin);
}

void origin_apply(struct process *process, const struct event_origin *told)
{
	/* make's list of jobs may be stale, and the pid another's by now. */
	if (!process || process->parent_pid != told->parent_pid ||
	    (process->is_job && process->job->reported))
		return;
	if (!process->is_job) {
		origin_release(process->origin);
		process->origin = origin_create(0);
	}

	struct origin *origin = process->origin;

	if (told->file && *told->file == '/' && told->line) {
		origin->file = xstrdup(told->file);
		origin->line = told->line;
	}
	origin->rule = xstrdup(told->rule);
	origin->variable = xstrdup(told->variable);
	origin->depth = told->depth;
	origin->reported = process->changed = true;
}

void origin_forget(struct process *process)
{
	origin_release(TAKE_PTR(process->origin));
	origin_release(TAKE_PTR(process->job));
}

bool origin_is_awaited(const struct process *process, int64_t now_ns)
{
	return process->job && !process->job->reported && now_ns < process->job->awaited_until_ns;
}
