/* The tracer on x86-64. */
#include "tracer/capture/ptrace/arch/arch.h"

#ifdef __x86_64__

#include <sys/syscall.h>

#include "tracer/capture/ptrace/arch/request.h"
#include "tracer/procfs/task_memory.h"

#define COMPAT_CODE_SEGMENT 0x23
#define SYSCALL_INSTRUCTION_BYTES 2

/* A function may keep data this far below the stack pointer. */
#define RED_ZONE_BYTES 128

/* What the runner finds at its stack pointer. */
struct frame {
	uint64_t rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11, flags, rip;
	struct script script;
};

#define SCRIPT_AT 88
_Static_assert(offsetof(struct frame, script) == SCRIPT_AT, "the stub knows this offset");

/* rbx points to the current call. `ret` restores the last two registers in one instruction. */
/* clang-format off */
__asm__(".pushsection .rodata\n"
	".global arch_stub, arch_stub_returned, arch_stub_handler, arch_stub_restorer\n"
	".global arch_stub_end\n"
	"arch_stub:\n"
	"1:	mov (%rbx), %rax\n"
	"	mov 8(%rbx), %rdi\n"
	"	mov 16(%rbx), %rsi\n"
	"	mov 24(%rbx), %rdx\n"
	"	mov 32(%rbx), %r10\n"
	"	mov 40(%rbx), %r8\n"
	"	mov 48(%rbx), %r9\n"
	"	syscall\n"
	"arch_stub_returned:\n"
	"	mov %rax, %rcx\n"
	"	test %rax, %rax\n"
	"	jns 2f\n"
	"	and " ASM_NUMBER(SCRIPT_AT) " + 8(%rsp), %rcx\n"
	"2:	add %rcx, " ASM_NUMBER(SCRIPT_AT) "(%rsp)\n"
	"	cmp 56(%rbx), %rax\n"
	"	lea 64(%rbx), %rbx\n"
	"	je 1b\n"
	"	mov " ASM_NUMBER(SCRIPT_AT) "(%rsp), %rax\n"
	"	pop %rbx; pop %rcx; pop %rdx; pop %rsi; pop %rdi\n"
	"	pop %r8; pop %r9; pop %r10; pop %r11; popfq\n"
	"	ret $" ASM_NUMBER(SCRIPT_BYTES) " + " ASM_NUMBER(RED_ZONE_BYTES) "\n"
	"arch_stub_handler:\n"
	"	cmpl $-2, 8(%rsi)\n" /* si_code is SI_TIMER */
	"	je 3f\n"
	"	xor %edx, %edx\n"
	"	push %rdx; push %rdx; push %rdx; push %rdx\n" /* an action of SIG_DFL */
	"	mov %rsp, %rsi\n"
	"	mov $8, %r10d\n"
	"	mov $" ASM_NUMBER(SYS_rt_sigaction) ", %eax; syscall\n"
	"	add $32, %rsp\n"
	"	mov $" ASM_NUMBER(SYS_getpid) ", %eax; syscall\n"
	"	mov %edi, %esi\n"
	"	mov %eax, %edi\n"
	"	mov $" ASM_NUMBER(SYS_kill) ", %eax; syscall\n"
	"3:	ret\n"
	"arch_stub_restorer:\n"
	"	mov $" ASM_NUMBER(SYS_rt_sigreturn) ", %rax; syscall\n"
	"arch_stub_end:\n"
	".popsection");
/* clang-format on */

const bool arch_loses_first_argument = false;

/* Unlike PTRACE_GETREGSET, this has one layout for 32-bit and 64-bit programs. */
static bool get_registers(pid_t tid, struct user_regs_struct *registers)
{
	return !ptrace_call(PTRACE_GETREGS, tid, 0, (uintptr_t)registers);
}

static bool set_registers(pid_t tid, const struct user_regs_struct *registers)
{
	return !ptrace_call(PTRACE_SETREGS, tid, 0, (uintptr_t)registers);
}

static void describe(struct stopped_thread *thread)
{
	const struct user_regs_struct *r = &thread->registers;

	thread->pc = r->rip;
	thread->sp = r->rsp;
	thread->compat = r->cs == COMPAT_CODE_SEGMENT;
	thread->call = (struct system_call){ MAX((int)r->orig_rax, NO_CALL),
					     { r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9 } };
	thread->result = (int64_t)r->rax;
	/* The instruction leaves its return address in rcx. gVisor keeps orig_rax after the call.
	 */
	if (!thread->compat && r->rcx != r->rip)
		thread->call.number = NO_CALL;
}

bool arch_read_thread(pid_t tid, struct stopped_thread *thread)
{
	*thread = (struct stopped_thread){ tid };
	if (!get_registers(tid, &thread->registers))
		return false;
	describe(thread);
	return true;
}

void arch_end_call(const struct stopped_thread *thread)
{
	struct user_regs_struct registers = thread->registers;

	registers.rax = thread->result;
	set_registers(thread->tid, &registers);
}

void arch_repeat_call(const struct stopped_thread *thread)
{
	struct stopped_thread again = *thread;

	again.result = -ERESTARTNOHAND;
	arch_end_call(&again);
}

uint64_t arch_script_address(const struct stopped_thread *thread)
{
	return thread->sp - RED_ZONE_BYTES - sizeof(struct script);
}

/* The kernel would have restarted the call on the way out, and now the runner's return does. */
static void keep_result(const struct stopped_thread *thread, struct frame *frame)
{
	frame->script.result = thread->result;
	if (thread->call.number == NO_CALL || !result_restarts(thread->result))
		return;
	frame->rip -= SYSCALL_INSTRUCTION_BYTES;
	frame->script.result = thread->result == -ERESTART_RESTARTBLOCK ? SYS_restart_syscall :
									  thread->call.number;
}

/* As if the call had been interrupted here, so that a handler that runs first still ends it. */
static void start_interrupted(struct user_regs_struct *r, const struct system_call *call)
{
	r->rip += arch_stub_returned - arch_stub;
	r->rcx = r->rip;
	r->orig_rax = call->number;
	r->rax = -ERESTARTNOHAND;
	r->rdi = call->arguments[0];
	r->rsi = call->arguments[1];
	r->rdx = call->arguments[2];
	r->r10 = call->arguments[3];
	r->r8 = call->arguments[4];
	r->r9 = call->arguments[5];
}

bool arch_run_script(const struct stopped_thread *thread, uint64_t stub, struct script *script)
{
	struct user_regs_struct r = thread->registers;
	struct frame frame = { r.rbx, r.rcx, r.rdx, r.rsi,    r.rdi, r.r8,
			       r.r9,  r.r10, r.r11, r.eflags, r.rip, *script };

	r.rsp = arch_script_address(thread) - SCRIPT_AT;
	r.rbx = arch_script_address(thread) + SCRIPT_CALLS_AT;
	r.rip = stub;
	r.orig_rax = NO_CALL;
	if (script->finishes_call)
		start_interrupted(&r, &script->calls[0].call);
	else
		keep_result(thread, &frame);
	return request_write(thread->tid, r.rsp, &frame, sizeof(frame)) &&
	       set_registers(thread->tid, &r);
}

bool arch_read_script(const struct stopped_thread *thread, struct stopped_thread *before,
		      struct script *script)
{
	struct user_regs_struct *r = &before->registers;
	struct frame frame;

	if (task_memory_read(thread->tid, thread->sp, &frame, sizeof(frame)) != sizeof(frame))
		return false;
	*before = *thread;
	r->rbx = frame.rbx;
	r->rcx = frame.rcx;
	r->rdx = frame.rdx;
	r->rsi = frame.rsi;
	r->rdi = frame.rdi;
	r->r8 = frame.r8;
	r->r9 = frame.r9;
	r->r10 = frame.r10;
	r->r11 = frame.r11;
	r->eflags = frame.flags;
	r->rip = frame.rip;
	r->rsp += sizeof(frame) + RED_ZONE_BYTES;
	*script = frame.script;
	describe(before);
	return true;
}

uint64_t arch_goroutine(const struct stopped_thread *thread)
{
	return thread->registers.r14;
}

const char arch_exec_code[] = "\xb8\x3b\x00\x00\x00" /* mov $SYS_execve, %eax */
			      "\x0f\x05" /* syscall */
			      "\xbf\x7e\x00\x00\x00" /* mov $126, %edi */
			      "\xb8\xe7\x00\x00\x00" /* mov $SYS_exit_group, %eax */
			      "\x0f\x05"; /* syscall */
const size_t arch_exec_code_size = sizeof(arch_exec_code) - 1;

bool arch_set_exec_arguments(pid_t tid, uint64_t path, uint64_t argv, uint64_t envp)
{
	struct user_regs_struct registers;

	if (!get_registers(tid, &registers))
		return false;
	registers.rdi = path;
	registers.rsi = argv;
	registers.rdx = envp;
	return set_registers(tid, &registers);
}

const char *arch_compat_call_name(uint64_t number)
{
	static const char *const names[] = {
		[5] = "open",	     [6] = "close",	 [8] = "creat",	   [9] = "link",
		[10] = "unlink",     [38] = "rename",	 [83] = "symlink", [295] = "openat",
		[301] = "unlinkat",  [302] = "renameat", [303] = "linkat", [304] = "symlinkat",
		[353] = "renameat2", [437] = "openat2",
	};

	return number < ARRAY_SIZE(names) ? names[number] : NULL;
}

#endif
