/* What the tracer does differently on each architecture. Every tid is of a task in a stop. */
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include "tracer/capture/ptrace/arch/script.h"

#define NO_CALL (-1)

/* Results with which the kernel makes a call again, unless a signal handler intervenes. */
#define ERESTARTSYS 512
#define ERESTARTNOINTR 513
#define ERESTARTNOHAND 514
#define ERESTART_RESTARTBLOCK 516 /* by way of the system call restart_syscall */

static inline bool result_restarts(int64_t result)
{
	return result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK;
}

/* A thread on its way back to user mode. */
struct stopped_thread {
	pid_t tid;
	struct user_regs_struct registers;
	uint64_t pc, sp;
	bool compat; /* it is a 32-bit program, which runs no script */
	struct system_call call; /* the one that it returns from, or the number is NO_CALL */
	bool first_argument_lost; /* the result has replaced it */
	int64_t result;
};

/* Whether a call's result replaces its first argument. */
extern const bool arch_loses_first_argument;

bool arch_read_thread(pid_t tid, struct stopped_thread *thread);

/* Has the thread make its call again, unless a signal handler runs first. */
void arch_repeat_call(const struct stopped_thread *thread);

/* Has the thread go on from its registers, with `result` as that of its call. */
void arch_end_call(const struct stopped_thread *thread);

/*
 * The code that goes into a tracee. The runner makes a script's calls, and arch_stub_returned is
 * the instruction after each. The handler does nothing for a timer's signal, and for any other lets
 * the default action happen. It returns to the restorer.
 */
extern const char arch_stub[], arch_stub_returned[], arch_stub_handler[], arch_stub_restorer[],
	arch_stub_end[];

/* Where the thread's script will lie. */
uint64_t arch_script_address(const struct stopped_thread *thread);

/*
 * Sends the thread to the runner, which is at `stub` in its memory. After a script that finishes no
 * call, the thread goes on just as it would have now. Returns false if nothing was changed.
 */
bool arch_run_script(const struct stopped_thread *thread, uint64_t stub, struct script *script);

/* For a thread in the runner: reads its script, and its state from before that. */
bool arch_read_script(const struct stopped_thread *thread, struct stopped_thread *before,
		      struct script *script);

/* The register in which Go keeps its goroutine, which begins with the bounds of its stack. */
uint64_t arch_goroutine(const struct stopped_thread *thread);

/* Code that calls execve with the arguments set below, and exits with 126 if that fails. */
extern const char arch_exec_code[];
extern const size_t arch_exec_code_size;
bool arch_set_exec_arguments(pid_t tid, uint64_t path, uint64_t argv, uint64_t envp);

/* The name of a system call by its number in a 32-bit program, if it is on files; or NULL. */
const char *arch_compat_call_name(uint64_t number);
