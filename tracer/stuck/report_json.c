/* A diagnosis for programs. */
#include "tracer/stuck/report.h"

#include <math.h>

#include "tracer/stuck/explain.h"

static void write_state(struct json *json, char state)
{
	json_string_field(json, "state", (char[]){ state, '\0' });
}

static void write_wait(struct json *json, const struct wait *wait)
{
	json_string(json, "wait");
	if (wait->kind == WAIT_NONE) {
		json_string(json, NULL);
		return;
	}
	json_begin_object(json);
	json_string_field(json, "call", wait->call);
	json_string_field(json, "object", wait->object);
	json_int_field(json, "holder_tid", wait->holder_tid ?: UNKNOWN);
	json_string(json, "holder_pids");
	json_begin_array(json);
	vec_for_each(pid, &wait->holders)
		json_int(json, *pid);
	json_end_array(json);
	json_end_object(json);
}

static void write_thread(struct json *json, const struct thread_snapshot *thread)
{
	json_begin_object(json);
	json_int_field(json, "tid", thread->tid);
	json_string_field(json, "name", thread->name);
	write_state(json, thread->state);
	json_int_field(json, "stack_bytes", thread->stack_bytes);
	write_wait(json, &thread->wait);
	json_end_object(json);
}

static void write_process(struct json *json, const struct diagnosis *diagnosis,
			  const struct finding *finding)
{
	const struct process_snapshot *process = finding->process;
	AUTO_TEXT struct text reason = {};

	explain_finding(&reason, diagnosis, finding);
	json_begin_object(json);
	json_int_field(json, "pid", process->pid);
	json_int_field(json, "parent_pid", process->parent_pid);
	json_string_field(json, "name", process->name);
	json_string_field(json, "cmdline", process->cmdline);
	write_state(json, finding->thread ? finding->thread->state : 'Z');
	json_int_field(json, "cpu_ns", process->cpu_ns);
	json_real_field(json, "cpu_percent", round(finding->cpu_percent * 10) / 10);
	json_int_field(json, "rss_bytes", process->rss_bytes);
	json_int_field(json, "stack_bytes", snapshot_stack_bytes(process));
	json_string_field(json, "verdict", verdict_name(finding->verdict));
	json_bool_field(json, "likely", finding->likely);
	json_string_field(json, "reason", reason.items);
	json_bool_field(json, "waiting", finding->waiting);
	json_bool_field(json, "culprit", finding->culprit);
	json_bool_field(json, "deadlocked", finding->deadlocked);
	json_string(json, "threads");
	json_begin_array(json);
	vec_for_each(thread, &process->threads)
		write_thread(json, thread);
	json_end_array(json);
	json_end_object(json);
}

static void write_frame(struct json *json, const struct backtrace_frame *frame)
{
	vec_for_each(call, &frame->calls) {
		json_begin_object(json);
		json_int_field(json, "depth", (int64_t)frame->depth);
		json_string_field(json, "function", call->function);
		json_string_field(json, "module", frame->module);
		json_string_field(json, "file", call->file);
		json_int_field(json, "line", call->line ?: UNKNOWN);
		json_bool_field(json, "inlined", call->inlined);
		if (frame->cycle && call == &vec_last(&frame->calls)) {
			json_int_field(json, "cycle", (int64_t)frame->cycle);
			json_int_field(json, "repeats", (int64_t)frame->repeats);
		}
		json_end_object(json);
	}
}

static void write_script(struct json *json, const script_stack *script)
{
	json_string(json, "script");
	json_begin_array(json);
	vec_for_each(frame, script) {
		json_begin_object(json);
		json_string_field(json, "function", frame->function);
		json_string_field(json, "file", frame->file);
		json_int_field(json, "line", frame->line ?: UNKNOWN);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_backtrace(struct json *json, const struct backtrace *trace)
{
	json_begin_object(json);
	json_int_field(json, "pid", trace->process->pid);
	json_int_field(json, "tid", trace->thread->tid);
	json_bool_field(json, "complete",
			trace->frames.count && trace->end == STACK_COMPLETE && !trace->omitted);
	json_string_field(json, "problem", trace->problem);
	json_string(json, "frames");
	json_begin_array(json);
	vec_for_each(frame, &trace->frames)
		write_frame(json, frame);
	json_end_array(json);
	write_script(json, &trace->script);
	json_end_object(json);
}

void report_json(struct json *json, const struct watch *watch, const backtraces *traces)
{
	const struct diagnosis *diagnosis = &watch->diagnosis;
	AUTO_TEXT struct text reason = {};

	explain_diagnosis(&reason, diagnosis);
	json_begin_object(json);
	json_int_field(json, "time_ns", diagnosis->snapshot->time_ns - watch->start_ns);
	json_string_field(json, "verdict", verdict_name(diagnosis->verdict));
	json_bool_field(json, "likely", diagnosis->likely);
	json_string_field(json, "reason", reason.items);
	json_int_field(json, "culprit_pid",
		       diagnosis->chief->culprit ? diagnosis->chief->process->pid : UNKNOWN);
	json_int_field(json, "stalled_ns", watch_stalled_ns(watch));
	json_string_field(json, "log_line", diagnosis->snapshot->log_line);
	json_string(json, "processes");
	json_begin_array(json);
	vec_for_each(finding, &diagnosis->findings)
		write_process(json, diagnosis, finding);
	json_end_array(json);
	json_string(json, "stacks");
	json_begin_array(json);
	vec_for_each(trace, traces)
		write_backtrace(json, trace);
	json_end_array(json);
	json_end_object(json);
	json_end_line(json);
}
