/* aarch64: its registers, frames, signed return addresses and PLT stubs. */
#include "tracer/unwind/arch.h"

#ifdef __aarch64__

#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#define LINK_REGISTER 30
#define ARM32_SP 13
#define ARM32_PC 15

/* The locals lie between the two. */
const bool arch_frame_record_is_on_top = false;

const struct code arch_system_call = { "\x01\0\0\xd4", 4 };
/* mov x8, #__NR_rt_sigreturn; svc #0 */
const struct code arch_signal_return = { "\x68\x11\x80\xd2\x01\0\0\xd4", 8 };

void registers_from_perf(struct registers *registers, const uint64_t *values)
{
	memcpy(registers->dwarf, values, sizeof(registers->dwarf));
	registers->pc = values[REGISTER_COUNT];
}

bool registers_from_ptrace(pid_t tid, struct registers *registers, bool *compat)
{
	union {
		struct user_regs_struct native;
		uint32_t arm32[18];
	} set;
	struct iovec buffer = { &set, sizeof(set) };

	if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &buffer))
		return false;
	*compat = buffer.iov_len == sizeof(set.arm32);
	*registers = (struct registers){ .pc = *compat ? set.arm32[ARM32_PC] : set.native.pc };
	if (!*compat)
		memcpy(registers->dwarf, set.native.regs, sizeof(set.native.regs));
	registers->dwarf[REGISTER_SP] = *compat ? set.arm32[ARM32_SP] : set.native.sp;
	return true;
}

struct rule arch_rule_for_frame_size(int32_t frame_size)
{
	return (struct rule){ .kind = RULE_OFFSETS,
			      .cfa_register = REGISTER_SP,
			      .cfa_offset = frame_size,
			      .return_register = frame_size ? RETURN_ON_STACK : LINK_REGISTER,
			      .return_offset = -frame_size };
}

struct rule arch_rule_in_plt(struct cursor section, uint64_t offset)
{
	struct rule rule = arch_rule_for_frame_size(0);

	/* Only the header, of 32 bytes, has a push: stp x16, x30, [sp, #-16]! */
	for (uint64_t passed = 0; offset < 32 && passed < offset; passed += 4)
		if (cursor_read(&section, uint32_t) == 0xa9bf7bf0)
			rule.cfa_offset = 16;
	return rule;
}

enum step_result arch_leave_signal_frame(const struct stack_copy *stack,
					 struct registers *registers)
{
	uint64_t address = registers_sp(registers) + sizeof(siginfo_t) +
			   offsetof(ucontext_t, uc_mcontext.regs);
	uint64_t saved[PERF_REGISTER_COUNT]; /* x0 to x30, sp and pc, as in a sample */

	if (!stack_read_bytes(stack, address, saved, sizeof(saved)))
		return stack_miss(stack, address);
	registers_from_perf(registers, saved);
	return STEP_DONE;
}

uint64_t arch_strip_return_address(uint64_t address)
{
	register uint64_t link __asm__("x30") = address;

	/* xpaclri, which a processor without pointer authentication takes for a nop */
	__asm__("hint #7" : "+r"(link));
	return link;
}

static int64_t sign_extend(uint64_t value, int bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

struct rule arch_infer_rule(struct cursor code)
{
	struct rule rule = arch_rule_for_frame_size(0);

	if (code.overrun)
		return (struct rule){ RULE_NONE };
	while (code.left >= sizeof(uint32_t)) {
		uint32_t instruction = cursor_read(&code, uint32_t);
		uint32_t immediate = instruction >> 10 & 0xfff;

		if ((instruction & 0xffc003ff) == 0x910003fd) /* add x29, sp, #offset */
			return (struct rule){ RULE_FRAME_POINTER };
		if (instruction >> 26 == 0x25 || (instruction & 0xfffffc1f) == 0xd63f0000)
			return (struct rule){
				RULE_NONE
			}; /* a call has replaced the link register */
		if ((instruction & 0xffc003ff) == 0xd10003ff) /* sub sp, sp, #size */
			rule.cfa_offset += immediate;
		else if ((instruction & 0xffc003ff) == 0x910003ff) /* add sp, sp, #size */
			rule.cfa_offset -= immediate;
		/* stp and ldp, of general or of floating-point registers, that move sp */
		else if ((instruction & 0xfe8003e0) == 0xa88003e0 ||
			 (instruction & 0xfe8003e0) == 0x6c8003e0)
			rule.cfa_offset -= 8 * sign_extend(instruction >> 15, 7);
	}
	rule.kind = RULE_INFERRED;
	return rule;
}

struct call arch_call_before(const struct elf_file *file, uint64_t elf_vaddr)
{
	struct cursor code = elf_file_bytes_between(file, elf_vaddr - 4, elf_vaddr);
	uint32_t instruction = elf_vaddr % 4 ? 0 : cursor_read(&code, uint32_t);

	if (instruction >> 26 == 0x25) /* bl */
		return (struct call){ CALL_DIRECT,
				      elf_vaddr - 4 + sign_extend(instruction, 26) * 4 };
	/* blr, with pointer authentication or without */
	return (struct call){ (instruction & 0xfefff000) == 0xd63f0000 ? CALL_INDIRECT :
									 CALL_NONE };
}

uint64_t arch_plt_slot(struct cursor code, uint64_t elf_vaddr)
{
	/* adrp x16, page; ldr x17, [x16, offset], perhaps after a bti */
	for (; code.left >= 8; elf_vaddr += 4) {
		uint32_t adrp = cursor_read(&code, uint32_t);

		if ((adrp & 0x9f00001f) != 0x90000010)
			continue;

		uint32_t ldr = cursor_read(&code, uint32_t);
		int64_t pages = sign_extend((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 21);

		if ((ldr & 0xffc003ff) != 0xf9400211)
			return 0;
		return (elf_vaddr & ~0xfffull) + pages * 4096 + (ldr >> 10 & 0xfff) * 8;
	}
	return 0;
}

uint64_t arch_jump_target(struct cursor code, uint64_t elf_vaddr)
{
	uint32_t branch = cursor_read(&code, uint32_t);

	return branch >> 26 == 5 ? elf_vaddr + sign_extend(branch, 26) * 4 : 0;
}

#endif
