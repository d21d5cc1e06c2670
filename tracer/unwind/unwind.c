/* The walk from frame to frame: by cached rule, else by libunwind, else by frame pointer. */
#include "tracer/unwind/unwind.h"

#include "tracer/module/go_table.h"
#include "tracer/unwind/arch.h"
#include "tracer/unwind/general.h"
#include "tracer/unwind/walk.h"

/* More than fit in the largest copy that perf makes. */
#define MAX_FRAMES 16384
#define PREFETCH_BYTES 768

/* From address to file offset by the mapping, and on to ELF address by the program headers. */
bool walk_find_region(const struct walk *walk, uint64_t address, struct region *region)
{
	const struct mapping *mapping = address_space_find(walk->space, address);

	if (!mapping)
		return false;
	*region = (struct region){ mapping->start, mapping->end - mapping->start };
	if (!mapping->file)
		return true;
	region->module = modules_get(walk->modules, mapping->file);
	region->bias = mapping->start - mapping->file_offset;
	if (!region->module->elf)
		return true;
	vec_for_each(segment, &region->module->elf->segments) {
		uint64_t into = address - region->bias - segment->file_offset;

		if (into < segment->size) {
			region->start = address - MIN(into, address - mapping->start);
			region->size = address - region->start +
				       MIN(segment->size - into, mapping->end - address);
			region->bias = address - into - segment->elf_vaddr;
			region->rules = rules_of(region->module);
			return true;
		}
	}
	region->size = 0;
	return true;
}

/* After a step by frame pointer: the CFA follows from where this frame keeps the one before. */
static bool cfa_from_frame_pointer(const struct walk *walk, const struct rule *rule, uint64_t *cfa)
{
	int64_t offset;

	if (!rule_saves_frame_pointer(rule, &offset))
		return false;
	*cfa = walk->registers.dwarf[REGISTER_FP] - offset;
	return true;
}

enum step_result step_by_rule(struct walk *walk, const struct rule *rule)
{
	uint64_t *values = walk->registers.dwarf;
	uint64_t cfa = values[rule->cfa_register] + rule->cfa_offset;
	uint64_t pc;

	if (walk->sp_is_lower_bound && !cfa_from_frame_pointer(walk, rule, &cfa))
		return STEP_FAILED;
	/* Only a function that has made no call can be without a frame. */
	if (cfa < values[REGISTER_SP] + !walk->interrupted)
		return STEP_FAILED;
	if (rule->return_register != RETURN_ON_STACK)
		pc = values[rule->return_register];
	else if (!stack_read(&walk->stack, cfa + rule->return_offset, &pc))
		return stack_miss(&walk->stack, cfa + rule->return_offset);
	/* A slot below the copy has been popped, so its register is restored already. */
	for (int i = 0; i < rule->saved_count; i++)
		stack_read(&walk->stack, cfa + rule->saved[i].offset,
			   &values[rule->saved[i].number]);
	values[REGISTER_SP] = cfa;
	walk->registers.pc = arch_strip_return_address(pc);
	walk->sp_is_lower_bound = false;
	return STEP_DONE;
}

enum step_result step_by_frame_pointer(struct walk *walk)
{
	uint64_t *values = walk->registers.dwarf;
	uint64_t record = values[REGISTER_FP], pc;

	if (record < values[REGISTER_SP] || record % sizeof(uint64_t))
		return STEP_FAILED;
	/* The register may hold anything, so only a full copy suggests that there was more. */
	if (!stack_read(&walk->stack, record + sizeof(uint64_t), &pc) ||
	    !stack_read(&walk->stack, record, &values[REGISTER_FP]))
		return walk->sample->stack_full ? stack_miss(&walk->stack, record) : STEP_FAILED;
	values[REGISTER_SP] = record + 2 * sizeof(uint64_t);
	walk->registers.pc = arch_strip_return_address(pc);
	walk->sp_is_lower_bound = !arch_frame_record_is_on_top;
	return pc ? STEP_DONE : STEP_FAILED;
}

static enum step_result step_by_libunwind(struct walk *walk, uint64_t elf_vaddr)
{
	struct rules *rules = walk->region.rules;
	uint64_t sp = registers_sp(&walk->registers);

	if (walk->sp_is_lower_bound || !module_readable(rules->module))
		return STEP_FAILED;
	if (!rules->general)
		rules->general = general_unwinder_create(rules->module);

	enum step_result result = general_unwinder_step(rules->general, elf_vaddr, &walk->stack,
							&walk->registers);

	if (result == STEP_DONE && registers_sp(&walk->registers) < sp + !walk->interrupted)
		return STEP_FAILED;
	return result;
}

static enum step_result step(struct walk *walk, const struct rule *rule, uint64_t elf_vaddr)
{
	enum step_result result;

	switch (rule->kind) {
	case RULE_OFFSETS:
		return step_by_rule(walk, rule);
	case RULE_SIGNAL:
		return walk->sp_is_lower_bound ?
			       STEP_FAILED :
			       arch_leave_signal_frame(&walk->stack, &walk->registers);
	case RULE_GENERAL:
		result = step_by_libunwind(walk, elf_vaddr);
		return result == STEP_FAILED ? step_by_frame_pointer(walk) : result;
	case RULE_FRAME_POINTER:
		return step_by_frame_pointer(walk);
	case RULE_OTHER_STACK:
		return STEP_PAST_COPY;
	default:
		return step_without_cfi(walk, rule, elf_vaddr);
	}
}

/*
 * The workload has pushed both the copy and the rules out of the processor's caches, and each step
 * would wait for the one before. So the words ahead that may be return addresses are looked up
 * early.
 */
static void prefetch_next_frames(struct walk *walk)
{
	const struct region *region = &walk->region;
	size_t offset = registers_sp(&walk->registers) - walk->stack.start;
	size_t end = MIN(offset + PREFETCH_BYTES, walk->stack.size);

	if (!region->rules || offset >= walk->stack.size ||
	    offset + PREFETCH_BYTES / 2 < walk->prefetched_bytes)
		return;
	for (offset = MAX(offset, walk->prefetched_bytes); offset + sizeof(uint64_t) <= end;
	     offset += sizeof(uint64_t)) {
		uint64_t word;

		memcpy(&word, walk->stack.bytes + offset, sizeof(word));
		if (word - region->start < region->size)
			rules_prefetch(region->rules, word - 1 - region->bias);
	}
	walk->prefetched_bytes = offset;
}

static inline bool enter_region(struct walk *walk, uint64_t address)
{
	return address - walk->region.start < walk->region.size ||
	       walk_find_region(walk, address, &walk->region);
}

/* Adds the frame at the walk's pc, and returns its rule; or NULL if no code is there. */
static const struct rule *add_frame(struct walk *walk, struct unwound_stack *out)
{
	static const struct rule no_rule = { RULE_NONE }, outermost = { RULE_OUTERMOST };
	const struct region *region = &walk->region;
	const struct rule *rule = &no_rule;
	uint64_t address = walk->registers.pc - !walk->interrupted;

	if (!enter_region(walk, address))
		return NULL;

	struct unwound_frame frame = { region->module, address - region->bias };

	if (region->rules && !walk->sample->compat) {
		rules_prefetch(region->rules, frame.address);
		prefetch_next_frames(walk);
		rule = rules_at(region->rules, frame.address, &frame.frame_id);
	}
	if (rule->ends_no_call && !walk->interrupted && walk->pc_is_sure) {
		frame = (struct unwound_frame){ frame.module, frame.address + 1 };
		rule = &outermost;
	}
	vec_push(&out->frames, frame);
	return rule;
}

/*
 * Returns where the sample's chain of frame pointers passes the walk's frame, or its length if it
 * is of no use. Go keeps the chain, but C may have put anything in the register.
 */
static size_t find_in_chain(const struct walk *walk, const struct unwound_frame *leaf)
{
	uint64_t record = walk->sample->registers.dwarf[REGISTER_FP];
	size_t index = 0, count = walk->sample->frame_pointer_count;
	struct go_location location;

	if (walk->sample->frame_pointer_start)
		return walk->sample->frame_pointer_start == walk->registers.dwarf[REGISTER_FP] ?
			       0 :
			       count;
	while (index < count && record < registers_sp(&walk->registers) &&
	       stack_read(&walk->stack, record, &record))
		index++;
	if (leaf->module == walk->region.module &&
	    go_table_find(leaf->module->go, leaf->address, &location))
		return index;
	return record == walk->registers.dwarf[REGISTER_FP] ? index : count;
}

/*
 * Before Go 1.21, a function that switches stacks has no frame record, so the first is its
 * caller's. The call that the record returns to then says which function that is.
 */
static void add_skipped_go_caller(struct walk *walk, uint64_t return_address,
				  struct unwound_stack *out)
{
	struct unwound_frame last = vec_last(&out->frames);
	struct call call = arch_call_before(last.module->elf, return_address - walk->region.bias);
	struct go_location switching, called;

	if (call.kind == CALL_DIRECT && go_table_find(last.module->go, last.address, &switching) &&
	    go_table_find(last.module->go, call.target, &called) &&
	    called.function != switching.function)
		vec_push(&out->frames, (struct unwound_frame){ last.module, call.target });
}

/* A goroutine's stack is not in the copy of the thread's, but Go keeps frame pointers. */
static enum unwind_end follow_goroutine(struct walk *walk, struct unwound_stack *out)
{
	const struct event_sample *sample = walk->sample;
	const struct module *program = walk->region.module;
	size_t index = find_in_chain(walk, out->frames.items);

	if (index == sample->frame_pointer_count || !module_readable(walk->region.module))
		return UNWIND_TRUNCATED;
	add_skipped_go_caller(walk, sample->frame_pointer_pcs[index], out);
	walk->interrupted = walk->pc_is_sure = false;
	for (; index < sample->frame_pointer_count; index++) {
		walk->registers.pc = sample->frame_pointer_pcs[index];
		if (!enter_region(walk, walk->registers.pc - 1) || walk->region.module != program)
			break;

		enum rule_kind kind = add_frame(walk, out)->kind;

		if (kind == RULE_OUTERMOST)
			return UNWIND_COMPLETE;
		if (kind != RULE_OFFSETS)
			break;
	}
	return UNWIND_TRUNCATED;
}

static enum unwind_end walk_stack(struct walk *walk, struct last_stack *last,
				  struct unwound_stack *out)
{
	while (out->frames.count < MAX_FRAMES) {
		bool is_plain_caller = last && !walk->interrupted && !walk->sp_is_lower_bound;

		if (is_plain_caller && last_stack_join(last, &walk->registers))
			return UNWIND_COMPLETE;

		const struct rule *rule = add_frame(walk, out);

		if (!rule || walk->sample->compat)
			return UNWIND_FAILED;
		vec_push(&out->described,
			 is_plain_caller ?
				 last_stack_describe(&walk->registers, rule, &walk->stack) :
				 (struct kept_frame){ .reusable = false });

		enum rule_kind kind = rule->kind;

		if (kind == RULE_OUTERMOST)
			return UNWIND_COMPLETE;
		if (kind == RULE_LINKED_STACK)
			return follow_goroutine(walk, out);

		enum step_result result = step(walk, rule, vec_last(&out->frames).address);

		if (result != STEP_DONE)
			return result == STEP_PAST_COPY ? UNWIND_TRUNCATED : UNWIND_FAILED;
		walk->pc_is_sure = kind == RULE_OFFSETS && (walk->pc_is_sure || walk->interrupted);
		/* Some libraries start a fiber as if it had been called from address 0. */
		if (!walk->registers.pc)
			return walk->pc_is_sure ? UNWIND_COMPLETE : UNWIND_FAILED;
		walk->callee = walk->region.module;
		walk->interrupted = kind == RULE_SIGNAL;
	}
	return UNWIND_TRUNCATED;
}

enum unwind_end unwind(struct modules *modules, const struct address_space *space,
		       const struct event_sample *sample, struct last_stack *last,
		       struct unwound_stack *out)
{
	struct walk walk = {
		.modules = modules,
		.space = space,
		.sample = sample,
		.stack = { registers_sp(&sample->registers), sample->stack, sample->stack_size },
		.registers = sample->registers,
		.interrupted = true,
	};
	enum unwind_end end = UNWIND_NO_STACK;

	out->frames.count = out->described.count = 0;
	if (last)
		last_stack_begin(last, address_space_version(space), &walk.stack);
	if (sample->has_registers)
		end = walk_stack(&walk, last, out);
	if (last)
		last_stack_keep(last, out->described.items,
				end == UNWIND_COMPLETE &&
						out->described.count == out->frames.count ?
					out->described.count :
					0);
	return end;
}

void unwound_stack_deinit(struct unwound_stack *stack)
{
	vec_deinit(&stack->frames);
	vec_deinit(&stack->described);
}

void unwind_cache_frame_id(const struct unwound_frame *frame, uint32_t frame_id)
{
	struct cached_address *cached = rules_find(rules_of(frame->module), frame->address);

	if (cached)
		cached->frame_id = frame_id;
}
