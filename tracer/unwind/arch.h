/* What differs between architectures. Each has one file, arch_NAME.c. */
#pragma once

#include "tracer/module/elf_file.h"
#include "tracer/unwind/rule.h"
#include "tracer/unwind/stack.h"

/*
 * The rule in a function that has moved the stack pointer by `frame_size` since it was called, and
 * has laid out its frame as Go does. With 0, it holds at the first instruction of any function.
 */
struct rule arch_rule_for_frame_size(int32_t frame_size);

/* The rule at an offset in a PLT section. The way to the lazy binder pushes a word or two. */
struct rule arch_rule_in_plt(struct cursor section, uint64_t offset);

/*
 * The rule in a function without CFI, given its code from its start up to the address in question:
 * RULE_FRAME_POINTER if that sets one, and otherwise RULE_INFERRED from what it first pushes.
 */
struct rule arch_infer_rule(struct cursor code);

struct call {
	enum { CALL_NONE, CALL_DIRECT, CALL_INDIRECT } kind;
	uint64_t target; /* the ELF address, if it is direct */
};

/* The call instruction that ends just before an ELF address, as one does before a return address.
 */
struct call arch_call_before(const struct elf_file *file, uint64_t elf_vaddr);

/* Whether the caller's stack pointer is just above the pair that the frame pointer points at. */
extern const bool arch_frame_record_is_on_top;

/* Steps from the code that a signal handler returns to, by the registers that the kernel saved. */
enum step_result arch_leave_signal_frame(const struct stack_copy *stack,
					 struct registers *registers);

/* Returns a return address without its signature. */
uint64_t arch_strip_return_address(uint64_t address);

struct code {
	const char *bytes;
	size_t size;
};

/* The instruction that makes a system call, and the code that a signal handler returns to. */
extern const struct code arch_system_call, arch_signal_return;

/* Returns the address of the slot that the PLT stub at `elf_vaddr` jumps through, or 0. */
uint64_t arch_plt_slot(struct cursor code, uint64_t elf_vaddr);

/* Returns where the instruction at `elf_vaddr` leads if it is a plain jump, or 0. */
uint64_t arch_jump_target(struct cursor code, uint64_t elf_vaddr);
