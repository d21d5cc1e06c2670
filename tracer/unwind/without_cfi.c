/*
 * Stepping from code that no table describes, which is mostly assembly. If it sets no frame
 * pointer, the register still holds its caller's, and a step by that would skip the caller
 * unnoticed.
 */
#include "base/path.h"
#include "tracer/module/eh_frame.h"
#include "tracer/unwind/arch.h"
#include "tracer/unwind/walk.h"

#define MAX_SEARCHED_WORDS 64
#define MAX_FUNCTION_BYTES 65536

/* A word that may be a return address. */
struct call_site {
	struct module *module; /* NULL if it points at no code that we can read */
	uint64_t elf_vaddr;
	struct call call;
};

static struct call_site call_site_of(const struct walk *walk, uint64_t address)
{
	struct region region = walk->region;

	if ((address - 1 - region.start >= region.size &&
	     !walk_find_region(walk, address - 1, &region)) ||
	    !region.rules || !module_readable(region.module))
		return (struct call_site){};
	return (struct call_site){ region.module, address - region.bias,
				   arch_call_before(region.module->elf, address - region.bias) };
}

/* Takes the step only if it leads to a place where a call returns. */
static bool try_rule(struct walk *walk, const struct rule *rule)
{
	struct walk next = *walk;

	if ((rule->return_register != RETURN_ON_STACK && !walk->interrupted) ||
	    step_by_rule(&next, rule) != STEP_DONE ||
	    call_site_of(walk, next.registers.pc).call.kind == CALL_NONE)
		return false;
	*walk = next;
	return true;
}

/*
 * The places that may hold the return address, as rules: the link register, or else the words from
 * the stack pointer up to the frame record's. Returns false after the last.
 */
static bool candidate(const struct walk *walk, int index, struct rule *rule, struct call_site *site)
{
	const uint64_t *values = walk->registers.dwarf;
	uint64_t slot = values[REGISTER_SP] + index * sizeof(uint64_t), address;

	*rule = arch_rule_for_frame_size(index * (int)sizeof(uint64_t));
	if (!arch_frame_record_is_on_top) {
		if (index || !walk->interrupted)
			return false;
		address = arch_strip_return_address(values[rule->return_register]);
	} else if (index == MAX_SEARCHED_WORDS || !stack_read(&walk->stack, slot, &address) ||
		   (index > 1 && slot == values[REGISTER_FP] + 2 * sizeof(uint64_t))) {
		return false;
	}
	*site = call_site_of(walk, address);
	return true;
}

/*
 * Looks for a direct call that may have entered this code. An old return address may lie among the
 * locals, so the call that lands nearest wins. Returns its target, or 0.
 */
static uint64_t find_function_start(const struct walk *walk, uint64_t elf_vaddr, struct rule *found)
{
	struct module *module = walk->region.module;
	uint64_t start = 0;
	struct call_site site;
	struct rule rule;

	for (int i = 0; candidate(walk, i, &rule, &site); i++)
		if (site.module == module && site.call.kind == CALL_DIRECT &&
		    site.call.target > start && elf_vaddr - site.call.target < MAX_FUNCTION_BYTES &&
		    eh_frame_is_gap(module_eh_frame(module), site.call.target, elf_vaddr)) {
			start = site.call.target;
			*found = rule;
		}
	return start;
}

/* Looks for a return address in the function that starts at `start`. */
static bool return_into(struct walk *walk, struct module *module, uint64_t start)
{
	struct eh_frame_entry entry;
	struct call_site site;
	struct rule rule;

	for (int i = 0; candidate(walk, i, &rule, &site); i++)
		if (site.module == module && site.call.kind != CALL_NONE &&
		    eh_frame_find(module_eh_frame(module), site.elf_vaddr - 1, &entry) &&
		    entry.start == start)
			return try_rule(walk, &rule);
	return false;
}

/* The call before a frame record's return address tells which function made the record. */
static enum step_result step_by_own_frame_pointer(struct walk *walk)
{
	struct walk next = *walk;
	enum step_result result = step_by_frame_pointer(&next);
	struct call_site site = call_site_of(walk, next.registers.pc);
	struct eh_frame_entry owner;

	if (result == STEP_DONE && site.call.kind == CALL_DIRECT &&
	    !elf_file_plt(site.module->elf, site.call.target) &&
	    eh_frame_find(module_eh_frame(site.module), site.call.target, &owner))
		return return_into(walk, site.module, owner.start) ? STEP_DONE : STEP_FAILED;
	*walk = next;
	return result;
}

static enum step_result step_in_module(struct walk *walk, uint64_t elf_vaddr)
{
	struct rule found;
	uint64_t start = find_function_start(walk, elf_vaddr, &found);

	if (!start)
		return step_by_own_frame_pointer(walk);

	struct rule inferred =
		arch_infer_rule(elf_file_bytes_between(walk->region.module->elf, start, elf_vaddr));

	if (inferred.kind != RULE_INFERRED)
		return step_by_frame_pointer(walk);
	/* The inferred rule also restores the registers that were pushed. */
	if (inferred.cfa_offset == found.cfa_offset || found.return_register != RETURN_ON_STACK)
		found = inferred;
	return step_by_rule(walk, &found);
}

/*
 * `python -X perf` calls its interpreter loop through a copy of a trampoline for each function. On
 * x86-64 that is a frame of one word, which until Python 3.14 sets no frame pointer. On aarch64 it
 * always sets one.
 */
static bool is_python_trampoline(const struct walk *walk)
{
	uint64_t sp = registers_sp(&walk->registers), pc;
	struct region caller;

	return arch_frame_record_is_on_top && !walk->region.module && walk->callee &&
	       walk->registers.dwarf[REGISTER_FP] != sp &&
	       strstr(path_base(module_path(walk->callee)), "python") &&
	       stack_read(&walk->stack, sp + sizeof(uint64_t), &pc) &&
	       walk_find_region(walk, pc, &caller) && caller.module == walk->callee;
}

enum step_result step_without_cfi(struct walk *walk, const struct rule *rule, uint64_t elf_vaddr)
{
	if (is_python_trampoline(walk)) {
		struct rule one_word = arch_rule_for_frame_size(sizeof(uint64_t));

		return step_by_rule(walk, &one_word);
	}
	if (!walk->region.rules || walk->sp_is_lower_bound || !module_readable(walk->region.module))
		return step_by_frame_pointer(walk);
	if (rule->kind == RULE_INFERRED && try_rule(walk, rule))
		return STEP_DONE;
	return step_in_module(walk, elf_vaddr);
}
