/* x86-64: its registers, frames and PLT stubs. */
#include "tracer/unwind/arch.h"

#ifdef __x86_64__

#include <asm/perf_regs.h>
#include <sys/ptrace.h>
#include <sys/ucontext.h>
#include <sys/user.h>

#define USER32_CS 0x23
#define ENDBR64 "\xf3\x0f\x1e\xfa"

const bool arch_frame_record_is_on_top = true;

const struct code arch_system_call = { "\x0f\x05", 2 };
/* mov $__NR_rt_sigreturn, %rax; syscall */
const struct code arch_signal_return = { "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9 };

void registers_from_perf(struct registers *registers, const uint64_t *values)
{
	static const uint8_t dwarf_order[] = { PERF_REG_X86_AX, PERF_REG_X86_DX, PERF_REG_X86_CX,
					       PERF_REG_X86_BX, PERF_REG_X86_SI, PERF_REG_X86_DI,
					       PERF_REG_X86_BP, PERF_REG_X86_SP };

	for (int i = 0; i < 8; i++) {
		registers->dwarf[i] = values[dwarf_order[i]];
		registers->dwarf[8 + i] = values[PERF_REG_X86_IP + 1 + i];
	}
	registers->pc = values[PERF_REG_X86_IP];
}

bool registers_from_ptrace(pid_t tid, struct registers *registers, bool *compat)
{
	struct user_regs_struct r;

	/* Unlike PTRACE_GETREGSET, this gives the 64-bit layout for any thread. */
	if (ptrace(PTRACE_GETREGS, tid, NULL, &r))
		return false;
	*compat = r.cs == USER32_CS;
	*registers = (struct registers){
		.pc = r.rip,
		.dwarf = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9,
			   r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 },
	};
	return true;
}

struct rule arch_rule_for_frame_size(int32_t frame_size)
{
	return (struct rule){ .kind = RULE_OFFSETS,
			      .cfa_register = REGISTER_SP,
			      .cfa_offset = frame_size + 8,
			      .return_register = RETURN_ON_STACK,
			      .return_offset = -8 };
}

struct rule arch_rule_in_plt(struct cursor section, uint64_t offset)
{
	/* The header is "push slot; jmp binder", and a stub ends in "push index; jmp header". */
	bool in_header = offset < 16 && section.left > 2 && !memcmp(section.at, "\xff\x35", 2);

	if (in_header)
		return arch_rule_for_frame_size(offset ? 16 : 8);
	cursor_take(&section, offset);
	return arch_rule_for_frame_size(cursor_read(&section, uint8_t) == 0xe9 ? 8 : 0);
}

static bool skip_code(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);

	return code->left >= size && !memcmp(code->at, bytes, size) && cursor_take(code, size);
}

/* Returns the DWARF number of the register that the next instruction pushes, or -1. */
static int read_push(struct cursor *code)
{
	static const uint8_t dwarf_numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
	struct cursor next = *code;
	bool high = skip_code(&next, "\x41");
	uint8_t number = cursor_read(&next, uint8_t) - 0x50;

	if (number >= 8)
		return -1;
	*code = next;
	return high ? 8 + number : dwarf_numbers[number];
}

struct rule arch_infer_rule(struct cursor code)
{
	struct rule rule = arch_rule_for_frame_size(0);

	if (code.overrun)
		return (struct rule){ RULE_NONE };
	/* mov %rsp, %rbp, in either encoding. A compiler may put much before it. */
	if (memmem(code.at, code.left, "\x48\x89\xe5", 3) ||
	    memmem(code.at, code.left, "\x48\x8b\xec", 3))
		return (struct rule){ RULE_FRAME_POINTER };
	skip_code(&code, ENDBR64);
	for (int number; (number = read_push(&code)) >= 0;) {
		rule.cfa_offset += 8;
		if (!rule_add_saved(&rule, number, -rule.cfa_offset))
			return (struct rule){ RULE_NONE };
	}
	/* sub $size, %rsp */
	if (skip_code(&code, "\x48\x83\xec"))
		rule.cfa_offset += cursor_read(&code, uint8_t);
	else if (skip_code(&code, "\x48\x81\xec"))
		rule.cfa_offset += cursor_read(&code, uint16_t);
	rule.kind = RULE_INFERRED;
	return rule;
}

/* The length of "call *operand", from the two bytes after its opcode; or 0 if it is no call. */
static int indirect_call_length(uint8_t modrm, uint8_t sib)
{
	static const uint8_t displacement_bytes[] = { 0, 1, 4, 0 };
	int mode = modrm >> 6, base = modrm & 7;
	bool has_sib = mode != 3 && base == 4;

	if ((modrm >> 3 & 7) != 2)
		return 0;
	return 2 + has_sib +
	       (!mode && (has_sib ? sib & 7 : base) == 5 ? 4 : displacement_bytes[mode]);
}

struct call arch_call_before(const struct elf_file *file, uint64_t elf_vaddr)
{
	struct cursor code = elf_file_bytes_between(file, elf_vaddr - 5, elf_vaddr);

	if (skip_code(&code, "\xe8")) {
		uint64_t target = elf_vaddr + cursor_read(&code, int32_t);

		if (elf_file_bytes_at(file, target).left)
			return (struct call){ CALL_DIRECT, target };
	}
	for (int length = 2; length <= 7; length++) {
		code = elf_file_bytes_between(file, elf_vaddr - length, elf_vaddr);
		if (skip_code(&code, "\xff") &&
		    indirect_call_length(code.at[0], code.at[code.left > 1]) == length)
			return (struct call){ CALL_INDIRECT };
	}
	return (struct call){ CALL_NONE };
}

enum step_result arch_leave_signal_frame(const struct stack_copy *stack,
					 struct registers *registers)
{
	static const uint8_t dwarf_order[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
					       REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
					       REG_R12, REG_R13, REG_R14, REG_R15 };
	uint64_t address = registers_sp(registers) + offsetof(ucontext_t, uc_mcontext.gregs);
	gregset_t saved;

	if (!stack_read_bytes(stack, address, saved, sizeof(saved)))
		return stack_miss(stack, address);
	for (int i = 0; i < REGISTER_COUNT; i++)
		registers->dwarf[i] = saved[dwarf_order[i]];
	registers->pc = saved[REG_RIP];
	return STEP_DONE;
}

uint64_t arch_strip_return_address(uint64_t address)
{
	return address;
}

uint64_t arch_plt_slot(struct cursor code, uint64_t elf_vaddr)
{
	/* jmp *offset(%rip), after whatever endbr64, bnd or mov the linker puts first */
	const unsigned char *jump = code.left ? memmem(code.at, code.left, "\xff\x25", 2) : NULL;

	if (!jump)
		return 0;

	size_t end = jump - code.at + 2 + sizeof(int32_t);

	cursor_take(&code, end - sizeof(int32_t));

	int32_t offset = cursor_read(&code, int32_t);

	return code.overrun ? 0 : elf_vaddr + end + offset;
}

uint64_t arch_jump_target(struct cursor code, uint64_t elf_vaddr)
{
	if (skip_code(&code, ENDBR64))
		elf_vaddr += strlen(ENDBR64);
	if (cursor_read(&code, uint8_t) != 0xe9)
		return 0;
	return elf_vaddr + 5 + cursor_read(&code, int32_t);
}

#endif
