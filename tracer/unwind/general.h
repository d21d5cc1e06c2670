/* One step by libunwind, for the frames that a plain rule cannot describe. */
#pragma once

#include "tracer/events/registers.h"
#include "tracer/module/module.h"
#include "tracer/unwind/stack.h"

struct general_unwinder;

/* The module must be readable, and outlive it. */
struct general_unwinder *general_unwinder_create(struct module *module);

/* Accepts NULL. */
void general_unwinder_destroy(struct general_unwinder *unwinder);

/* Replaces the registers of the frame at `elf_vaddr` by its caller's. No caller gives a pc of 0. */
enum step_result general_unwinder_step(struct general_unwinder *unwinder, uint64_t elf_vaddr,
				       const struct stack_copy *stack, struct registers *registers);
