/* Describing an exec, and judging whether the new program may be traced. */
#include "tracer/capture/ptrace/program/exec.h"

#include "tracer/capture/ptrace/program/origins.h"
#include "tracer/capture/ptrace/program/second_exec.h"
#include "tracer/capture/ptrace/program/step_aside.h"
#include "tracer/capture/ptrace/program/vetting.h"
#include "tracer/capture/ptrace/sample/timers.h"
#include "tracer/capture/ptrace/tracee/code_map.h"
#include "tracer/capture/ptrace/tracee/errand.h"
#include "tracer/capture/tool/tool_context.h"

/* Enough for most programs' arguments and environment. A read ends at the top of the stack. */
#define FIRST_READ_BYTES (16 * KIB)

struct new_program {
	struct errand errand;
	pid_t pid;
	bool loses_privileges;
	struct text memory; /* the top of its stack, or else its command line */
	bool readable; /* `stack` is filled in, and points into `memory` */
	struct initial_stack stack;
	struct file_facts file;
	struct event_exec exec; /* it owns exe and cwd */
	enum verdict recalled;

	/* What takes the workload's files, and so an errand. */
	struct findings {
		enum verdict verdict;
		struct event_exec exec;
		const char *second_exec_path;
	} found;
	struct tool_context context;
};

static bool read_stack(const struct tracee *tracee, struct new_program *program)
{
	struct text *memory = &program->memory;
	struct registers registers;
	bool compat;

	if (!registers_from_ptrace(tracee->tid, &registers, &compat))
		return false;

	uint64_t sp = registers_sp(&registers);

	for (size_t size = FIRST_READ_BYTES; size <= 2 * MAX_ARGV_BYTES; size *= 4) {
		tracee_read(tracee, sp, size, memory);
		if (initial_stack_parse(&program->stack, memory->items, memory->count, sp,
					compat ? 4 : 8))
			return true;
		if (memory->count < size)
			break;
	}
	return false;
}

/* Anyone may read the command line of a program whose memory is closed. */
static void describe(struct new_program *program)
{
	struct event_exec *exec = &program->exec;

	exec->exe = procfs_link(program->pid, "exe");
	exec->cwd = procfs_link(program->pid, "cwd");
	exec->cpu_ns = process_cpu_ns(program->pid);
	if (program->readable) {
		exec->argv_raw = program->stack.arguments;
		exec->argv_size = program->stack.arguments_size;
		exec->filename = program->stack.filename;
		tool_context_add_environment(&program->context, exec, program->stack.environment,
					     program->stack.environment_size);
	} else if (procfs_read(&program->memory, program->pid, "cmdline") &&
		   program->memory.count) {
		exec->argv_raw = program->memory.items;
		exec->argv_size = program->memory.count;
	}
}

static void examine(struct errand *errand)
{
	struct new_program *program = (struct new_program *)errand;
	struct findings *found = &program->found;

	*found = (struct findings){ program->recalled, program->exec };
	if (!found->verdict)
		found->verdict = program_examine(path_of_program(program->pid).text,
						 program->loses_privileges);
	if (!program->readable)
		return;
	if (found->exec.argv_raw)
		tool_context_read(&program->context, program->pid, &found->exec,
				  program->stack.environment, program->stack.environment_size);
	if (found->verdict == PROGRAM_PRIVILEGED)
		found->second_exec_path = second_exec_path(program->pid, program->stack.filename);
}

static void tell_of_lost_privileges(struct tracer *tracer, pid_t pid)
{
	struct proc_stat stat;

	if (!procfs_stat(pid, pid, &stat) || TAKE(tracer->told_of_hidden, true))
		return;
	inbox_post_note(
		tracer->config.inbox, "privileges",
		"ptrace had to leave %s, which it may not read or restart; if that is setuid, "
		"it ran without its privileges: record as root with CAP_SYS_PTRACE, or "
		"with --capture proc",
		stat.name);
}

static void act_on(struct tracer *tracer, struct tracee *tracee, const struct new_program *program,
		   const struct findings *found)
{
	const struct initial_stack *stack = program->readable ? &program->stack : NULL;
	enum verdict verdict = found->verdict;

	if (tracer->config.describe)
		tracee_post(tracer, tracee, (struct event){ EVENT_EXEC, .exec = found->exec });
	origins_see_exec(tracer, tracee->process, &found->exec);
	if (verdict == PROGRAM_ORDINARY && stack &&
	    names_sanitizer(initial_stack_getenv(stack, "LD_PRELOAD")))
		verdict = PROGRAM_MINDS_PTRACE;
	if (verdict == PROGRAM_ORDINARY) {
		if (stack)
			vetting_begin(tracer, tracee, &program->file, stack);
		timer_start_after_exec(tracer, tracee);
		return;
	}

	bool restarts = found->second_exec_path &&
			second_exec_arrange(tracee->tid, stack, found->second_exec_path);

	if (!restarts && (verdict == PROGRAM_PRIVILEGED || verdict == PROGRAM_HIDDEN))
		tell_of_lost_privileges(tracer, tracee->tid);
	step_aside_here(tracer, tracee, verdict, restarts);
}

/* A program that could not be judged in time is not traced. */
static void conclude(struct tracer *tracer, struct tracee *tracee, struct errand *errand, bool done)
{
	const struct new_program *program = (struct new_program *)errand;
	struct findings plain = { program->recalled ?: PROGRAM_MINDS_PTRACE, program->exec };

	if (done && !program->recalled)
		program_remember(tracer, &program->file, program->found.verdict);
	act_on(tracer, tracee, program, done ? &program->found : &plain);
}

static void new_program_deinit(struct errand *errand)
{
	struct new_program *program = (struct new_program *)errand;

	vec_deinit(&program->memory);
	free((char *)program->exec.exe);
	free((char *)program->exec.cwd);
	tool_context_deinit(&program->context);
}

static void forget_old_program(struct tracer *tracer, struct tracee *tracee)
{
	vetting_pass(tracer, tracee);
	timer_forget(tracee);
	code_map_forget(tracee->process);
	tracee->awaits_exec = false;
}

void exec_handle(struct tracer *tracer, struct tracee *tracee)
{
	static const struct errand_kind examination = { examine, conclude, new_program_deinit };
	struct new_program program = { .pid = tracee->tid,
				       .loses_privileges = !tracer->keeps_privileges };

	forget_old_program(tracer, tracee);
	program.readable = read_stack(tracee, &program);
	if (file_facts_read(path_of_program(tracee->tid).text, &program.file))
		program.recalled = program_recall(tracer, &program.file);
	else
		program.recalled = errno == EACCES && !program.readable ? PROGRAM_HIDDEN :
									  PROGRAM_ORDINARY;
	program.context.may_hang = program.recalled == PROGRAM_ORDINARY;
	tracee->process->vdso = program.readable ? program.stack.vdso_address : 0;
	tracee->process->program_inode = program.file.inode;
	program.exec.origins_follow = tracer->config.origins;
	if (tracer->config.describe)
		describe(&program);
	if (!program.recalled || program.recalled == PROGRAM_PRIVILEGED ||
	    (program.exec.argv_raw && tool_context_wanted(&program.exec))) {
		errand_start(tracer, tracee, &examination, xmemdup(&program, sizeof(program)));
		return;
	}
	conclude(tracer, tracee, &program.errand, false);
	new_program_deinit(&program.errand);
}
