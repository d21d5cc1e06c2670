/* The tracer on aarch64. */
#include "tracer/capture/ptrace/arch/arch.h"

#ifdef __aarch64__

#include <elf.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "tracer/capture/ptrace/arch/request.h"
#include "tracer/procfs/task_memory.h"

#define SVC_INSTRUCTION 0xd4000001u
#define INSTRUCTION_BYTES 4

/* What the runner finds at its stack pointer. */
struct frame {
	uint64_t x1_to_x5[5], x8, x9, x10, flags, pc;
	struct script script;
};

#define SCRIPT_AT 80
_Static_assert(offsetof(struct frame, script) == SCRIPT_AT, "the stub knows this offset");

/*
 * x9 points to the current call. No instruction jumps without a register, so the runner loses x17.
 * The calling convention lets any call do that, and so a script runs only at a system call.
 */
/* clang-format off */
__asm__(".pushsection .rodata\n"
	".balign 4\n"
	".global arch_stub, arch_stub_returned, arch_stub_handler, arch_stub_restorer\n"
	".global arch_stub_end\n"
	"arch_stub:\n"
	"1:	ldp x8, x0, [x9]\n"
	"	ldp x1, x2, [x9, 16]\n"
	"	ldp x3, x4, [x9, 32]\n"
	"	ldr x5, [x9, 48]\n"
	"	svc 0\n"
	"arch_stub_returned:\n"
	"	ldp x1, x2, [sp, " ASM_NUMBER(SCRIPT_AT) "]\n"
	"	and x2, x2, x0\n"
	"	cmp x0, 0\n"
	"	csel x2, x2, x0, lt\n"
	"	add x1, x1, x2\n"
	"	str x1, [sp, " ASM_NUMBER(SCRIPT_AT) "]\n"
	"	ldr x2, [x9, 56]\n"
	"	add x9, x9, 64\n"
	"	cmp x0, x2\n"
	"	b.eq 1b\n"
	"	mov x0, x1\n"
	"	ldp x10, x17, [sp, 64]\n"
	"	msr nzcv, x10\n"
	"	ldp x1, x2, [sp]\n"
	"	ldp x3, x4, [sp, 16]\n"
	"	ldp x5, x8, [sp, 32]\n"
	"	ldp x9, x10, [sp, 48]\n"
	"	add sp, sp, " ASM_NUMBER(SCRIPT_AT) " + " ASM_NUMBER(SCRIPT_BYTES) "\n"
	"	ret x17\n"
	"arch_stub_handler:\n"
	"	hint 34\n" /* bti c */
	"	ldr w2, [x1, 8]\n"
	"	cmn w2, 2\n" /* si_code is SI_TIMER */
	"	b.eq 2f\n"
	"	mov w4, w0\n"
	"	stp xzr, xzr, [sp, -32]!\n" /* an action of SIG_DFL */
	"	stp xzr, xzr, [sp, 16]\n"
	"	mov x1, sp\n"
	"	mov x2, 0\n"
	"	mov x3, 8\n"
	"	mov x8, " ASM_NUMBER(SYS_rt_sigaction) "; svc 0\n"
	"	add sp, sp, 32\n"
	"	mov x8, " ASM_NUMBER(SYS_getpid) "; svc 0\n"
	"	mov w1, w4\n"
	"	mov x8, " ASM_NUMBER(SYS_kill) "; svc 0\n"
	"2:	ret\n"
	"arch_stub_restorer:\n"
	"	mov x8, " ASM_NUMBER(SYS_rt_sigreturn) "; svc 0\n"
	"arch_stub_end:\n"
	".popsection");
/* clang-format on */

const bool arch_loses_first_argument = true;

/* Fails for a 32-bit program, whose set of registers is smaller. */
static bool transfer(int request, pid_t tid, struct user_regs_struct *registers)
{
	struct iovec buffer = { registers, sizeof(*registers) };

	return !ptrace_call(request, tid, NT_PRSTATUS, (uintptr_t)&buffer) &&
	       buffer.iov_len == sizeof(*registers);
}

static bool get_registers(pid_t tid, struct user_regs_struct *registers)
{
	return transfer(PTRACE_GETREGSET, tid, registers);
}

static bool set_registers(pid_t tid, struct user_regs_struct *registers)
{
	return transfer(PTRACE_SETREGSET, tid, registers);
}

static bool is_call_at(pid_t tid, uint64_t address)
{
	return (uint32_t)ptrace_call(PTRACE_PEEKTEXT, tid, address, 0) == SVC_INSTRUCTION;
}

static void describe(struct stopped_thread *thread)
{
	const struct user_regs_struct *r = &thread->registers;

	thread->pc = r->pc;
	thread->sp = r->sp;
	thread->call.number = (int)r->regs[8];
	memcpy(thread->call.arguments, r->regs, sizeof(thread->call.arguments));
	thread->result = (int64_t)r->regs[0];
}

/*
 * The kernel forgets that a thread was in a system call before it stops it, so this asks the code.
 * A call that is to be restarted has already been wound back, and which way is not shown.
 */
bool arch_read_thread(pid_t tid, struct stopped_thread *thread)
{
	*thread = (struct stopped_thread){ tid };
	if (!get_registers(tid, &thread->registers))
		return false;
	describe(thread);
	if (is_call_at(tid, thread->pc)) {
		thread->pc = thread->registers.pc += INSTRUCTION_BYTES;
		thread->result = -ERESTART_RESTARTBLOCK;
	} else if (is_call_at(tid, thread->pc - INSTRUCTION_BYTES)) {
		thread->first_argument_lost = true;
	} else {
		thread->call.number = NO_CALL;
	}
	return true;
}

void arch_end_call(const struct stopped_thread *thread)
{
	struct user_regs_struct registers = thread->registers;

	registers.regs[0] = thread->result;
	set_registers(thread->tid, &registers);
}

void arch_repeat_call(const struct stopped_thread *thread)
{
	struct user_regs_struct registers = thread->registers;

	if (thread->first_argument_lost)
		return;
	registers.regs[0] = thread->call.arguments[0];
	registers.pc -= INSTRUCTION_BYTES;
	set_registers(thread->tid, &registers);
}

uint64_t arch_script_address(const struct stopped_thread *thread)
{
	return thread->sp - sizeof(struct script);
}

bool arch_run_script(const struct stopped_thread *thread, uint64_t stub, struct script *script)
{
	struct user_regs_struct r = thread->registers;
	struct frame frame = { { r.regs[1], r.regs[2], r.regs[3], r.regs[4], r.regs[5] },
			       r.regs[8],
			       r.regs[9],
			       r.regs[10],
			       r.pstate,
			       r.pc,
			       *script };

	if (thread->call.number == NO_CALL)
		return false;
	if (script->finishes_call) {
		r.pc = stub + (arch_stub_returned - arch_stub) - INSTRUCTION_BYTES;
		r.regs[8] = script->calls[0].call.number;
		memcpy(r.regs, script->calls[0].call.arguments, sizeof(thread->call.arguments));
	} else {
		bool restarts = thread->result == -ERESTART_RESTARTBLOCK;

		r.pc = stub;
		frame.pc -= restarts ? INSTRUCTION_BYTES : 0;
		frame.script.result = restarts ? (int64_t)r.regs[0] : thread->result;
	}
	r.sp = arch_script_address(thread) - SCRIPT_AT;
	r.regs[9] = arch_script_address(thread) + SCRIPT_CALLS_AT;
	return request_write(thread->tid, r.sp, &frame, sizeof(frame)) &&
	       set_registers(thread->tid, &r);
}

bool arch_read_script(const struct stopped_thread *thread, struct stopped_thread *before,
		      struct script *script)
{
	struct user_regs_struct *r = &before->registers;
	struct frame frame;

	if (task_memory_read(thread->tid, thread->sp, &frame, sizeof(frame)) != sizeof(frame))
		return false;
	*before = (struct stopped_thread){ thread->tid, thread->registers };
	r->regs[0] = frame.script.first_argument;
	memcpy(&r->regs[1], frame.x1_to_x5, sizeof(frame.x1_to_x5));
	r->regs[8] = frame.x8;
	r->regs[9] = frame.x9;
	r->regs[10] = frame.x10;
	r->pstate = frame.flags;
	r->pc = frame.pc;
	r->sp += sizeof(frame);
	*script = frame.script;
	describe(before);
	return true;
}

uint64_t arch_goroutine(const struct stopped_thread *thread)
{
	return thread->registers.regs[28];
}

/* The result of the first exec is still to be stored in x0, so the path comes in x3. */
const char arch_exec_code[] = "\xe0\x03\x03\xaa" /* mov x0, x3 */
			      "\xa8\x1b\x80\xd2" /* mov x8, #SYS_execve */
			      "\x01\x00\x00\xd4" /* svc #0 */
			      "\xc0\x0f\x80\xd2" /* mov x0, #126 */
			      "\xc8\x0b\x80\xd2" /* mov x8, #SYS_exit_group */
			      "\x01\x00\x00\xd4"; /* svc #0 */
const size_t arch_exec_code_size = sizeof(arch_exec_code) - 1;

bool arch_set_exec_arguments(pid_t tid, uint64_t path, uint64_t argv, uint64_t envp)
{
	struct user_regs_struct registers;

	if (!get_registers(tid, &registers))
		return false;
	registers.regs[3] = path;
	registers.regs[1] = argv;
	registers.regs[2] = envp;
	return set_registers(tid, &registers);
}

const char *arch_compat_call_name(uint64_t number)
{
	static const char *const names[] = {
		[5] = "open",	     [6] = "close",	 [8] = "creat",	   [9] = "link",
		[10] = "unlink",     [38] = "rename",	 [83] = "symlink", [322] = "openat",
		[328] = "unlinkat",  [329] = "renameat", [330] = "linkat", [331] = "symlinkat",
		[382] = "renameat2", [437] = "openat2",
	};

	return number < ARRAY_SIZE(names) ? names[number] : NULL;
}

#endif
