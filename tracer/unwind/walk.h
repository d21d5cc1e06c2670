/* The state of the walk through one sample's stack, and the steps that it can take. */
#pragma once

#include "tracer/unwind/rules.h"
#include "tracer/unwind/unwind.h"

/* Addresses of the process that all lie the same distance from their module's. */
struct region {
	uint64_t start, size, bias;
	struct module *module; /* NULL for anonymous code */
	struct rules *rules; /* NULL unless the module is an ELF file with code here */
};

struct walk {
	struct modules *modules;
	const struct address_space *space;
	const struct event_sample *sample;
	struct stack_copy stack;
	size_t prefetched_bytes;
	struct registers registers;
	bool interrupted; /* the pc is that of the next instruction to run, not a return address */
	bool pc_is_sure; /* it was found by CFI */
	bool sp_is_lower_bound;
	const struct module *callee; /* that of the frame before, or NULL */
	struct region region; /* of the current frame, and mostly of the next */
};

/* Finds the region that holds an address of the process. Returns false if no code is there. */
bool walk_find_region(const struct walk *walk, uint64_t address, struct region *region);

/* Each replaces the walk's registers by those of the caller. */
enum step_result step_by_rule(struct walk *walk, const struct rule *rule);
enum step_result step_by_frame_pointer(struct walk *walk);
enum step_result step_without_cfi(struct walk *walk, const struct rule *rule, uint64_t elf_vaddr);
