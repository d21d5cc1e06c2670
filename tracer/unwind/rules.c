/* Deriving rules from .eh_frame, Go's table, .debug_frame, or what the code plainly is. */
#include "tracer/unwind/rules.h"

#include "tracer/module/dwarf_file.h"
#include "tracer/module/eh_frame.h"
#include "tracer/module/go_table.h"
#include "tracer/unwind/arch.h"
#include "tracer/unwind/cfi.h"
#include "tracer/unwind/general.h"

#define MAX_CACHED_ADDRESSES 196608
/* The loader's entry code has no CFI, nor has musl's. Neither is longer than this. */
#define ENTRY_CODE_BYTES 96

static void rules_destroy(void *data)
{
	struct rules *rules = data;

	general_unwinder_destroy(rules->general);
	dwarf_end(rules->debug_frame);
	map_deinit(&rules->addresses);
	vec_deinit(&rules->distinct);
	dict_deinit(&rules->indexes);
	free(rules);
}

struct rules *rules_of(struct module *module)
{
	struct module_cache *cache = &module->caches[CACHE_RULES];

	if (!cache->data) {
		struct rules *rules = NEW(struct rules);

		rules->module = module;
		*cache = (struct module_cache){ rules, rules_destroy };
	}
	return cache->data;
}

/* Leaves *entry zeroed if libdw finds a row in an entry whose start we cannot read. */
static bool read_eh_frame(struct module *module, uint64_t elf_vaddr, struct eh_frame_entry *entry,
			  struct rule *rule)
{
	struct eh_frame *eh_frame = module_eh_frame(module);

	if (!eh_frame_find(eh_frame, elf_vaddr, entry)) {
		*entry = (struct eh_frame_entry){};
		if (eh_frame_has_table(eh_frame))
			return false;
	} else if (cfi_read_plain_rule(module->elf, entry, elf_vaddr, rule)) {
		return true;
	}

	AUTO_FREE Dwarf_Frame *row = eh_frame_row(eh_frame, elf_vaddr);

	if (row)
		*rule = cfi_rule_from_row(row);
	return row;
}

static struct rule rule_from_go(const struct go_location *go)
{
	if (go->outermost)
		return (struct rule){ RULE_OUTERMOST };
	if (go->switches_stacks)
		return (struct rule){ go->returns_to_caller ? RULE_LINKED_STACK :
							      RULE_OTHER_STACK };
	if (go->frame_size < 0 || go->frame_size > INT32_MAX / 2)
		return (struct rule){ RULE_NONE };
	return arch_rule_for_frame_size(go->frame_size);
}

static Dwarf_Frame *debug_frame_row(struct rules *rules, uint64_t elf_vaddr)
{
	Dwarf_Frame *row;

	if (!TAKE(rules->debug_frame_sought, true)) {
		rules->debug_frame = dwarf_file_open(rules->module->elf, DWARF_FOR_UNWINDING);
		if (!rules->debug_frame && module_debug_file(rules->module)->elf)
			rules->debug_frame = dwarf_file_open(module_debug_file(rules->module)->elf,
							     DWARF_FOR_UNWINDING);
	}
	return dwarf_cfi_addrframe(dwarf_getcfi(rules->debug_frame), elf_vaddr, &row) ? NULL : row;
}

/*
 * The first instructions of the code that crti.o and crtbegin.o bring, which have no CFI. They are
 * often the first of their page to run, so many page faults are charged to them.
 */
static bool starts_runtime_code(const struct elf_file *file, uint64_t elf_vaddr)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while (elf_file_next_section(file, &section, &header)) {
		bool lists_functions = header.sh_type == SHT_INIT_ARRAY ||
				       header.sh_type == SHT_FINI_ARRAY;
		struct cursor list = elf_file_bytes_at(file, header.sh_addr);

		if (header.sh_flags & SHF_EXECINSTR && elf_vaddr == header.sh_addr)
			return true;
		for (list.left = MIN(list.left, header.sh_size); lists_functions && list.left;)
			if (elf_vaddr == cursor_read(&list, uint64_t))
				return true;
	}
	return false;
}

static bool holds_code(const struct elf_file *file, uint64_t elf_vaddr, const struct code *code)
{
	struct cursor found = elf_file_bytes_at(file, elf_vaddr);

	return found.left && found.left >= code->size && !memcmp(found.at, code->bytes, code->size);
}

static struct rule rule_from_prologue(struct module *module, uint64_t elf_vaddr)
{
	const struct symbol *function = symtab_find(module_symbols(module), elf_vaddr);

	if (!function || !function->sized)
		return (struct rule){ RULE_NONE };
	return arch_infer_rule(elf_file_bytes_between(module->elf, function->start, elf_vaddr));
}

static struct rule rule_without_cfi(struct module *module, uint64_t elf_vaddr)
{
	const struct elf_file *file = module->elf;
	const struct plt *plt = elf_file_plt(file, elf_vaddr);

	/* From a caller's address, one below the return address, to just past the call. */
	for (uint64_t back = 0; back <= arch_signal_return.size + 1; back++)
		if (holds_code(file, elf_vaddr + 1 - back, &arch_signal_return))
			return (struct rule){ RULE_SIGNAL };
	if (file->header.e_entry && elf_vaddr - file->header.e_entry < ENTRY_CODE_BYTES)
		return (struct rule){ RULE_OUTERMOST };
	/* lld writes no CFI for its stubs, nor does any linker on aarch64. */
	if (plt)
		return arch_rule_in_plt(elf_file_bytes_at(file, plt->elf_vaddr),
					elf_vaddr - plt->elf_vaddr);
	if (starts_runtime_code(file, elf_vaddr))
		return arch_rule_for_frame_size(0);

	/* glibc ends the CFI of clone just before its system call, where a parent may wait long. */
	uint64_t call = elf_vaddr - arch_system_call.size;
	struct eh_frame_entry entry;
	struct rule rule;

	if (holds_code(file, call, &arch_system_call) &&
	    read_eh_frame(module, call - 1, &entry, &rule))
		return rule;
	return rule_from_prologue(module, elf_vaddr);
}

/* No other function has its return address above its CFA. */
static bool is_lazy_binder(const struct rule *rule)
{
	return rule->return_register == RETURN_ON_STACK && rule->return_offset == sizeof(uint64_t);
}

/*
 * On aarch64, the CFI of glibc's lazy binder leaves out the two words that the PLT has pushed. It
 * tells of the return address among them from its second instruction on, even after it is popped.
 */
static struct rule mend_lazy_binder(struct module *module, uint64_t elf_vaddr, struct rule rule)
{
	const int32_t pushed = 2 * sizeof(uint64_t);
	struct eh_frame_entry entry;
	struct rule next;

	if (rule.kind == RULE_OFFSETS && !rule.cfa_offset &&
	    rule.return_register != RETURN_ON_STACK &&
	    read_eh_frame(module, elf_vaddr + 4, &entry, &next) && is_lazy_binder(&next))
		rule = next;
	if (!is_lazy_binder(&rule))
		return rule;
	rule.cfa_offset += pushed;
	rule.return_offset -= pushed;
	for (int i = 0; i < rule.saved_count; i++)
		rule.saved[i].offset -= pushed;
	return rule.cfa_offset ? rule : arch_rule_for_frame_size(0);
}

/* A fiber's first return address is the start of a function, or lies in code without CFI. */
static struct rule check_for_call(const struct elf_file *file, uint64_t elf_vaddr, struct rule rule)
{
	rule.ends_no_call = rule.kind != RULE_SIGNAL &&
			    arch_call_before(file, elf_vaddr + 1).kind == CALL_NONE;
	return rule;
}

static struct rule find_rule(struct rules *rules, uint64_t elf_vaddr)
{
	struct module *module = rules->module;
	struct eh_frame_entry entry;
	struct go_location go;
	struct rule rule;

	if (!module_readable(module))
		return (struct rule){ RULE_NONE };
	if (read_eh_frame(module, elf_vaddr, &entry, &rule)) {
		rule = mend_lazy_binder(module, elf_vaddr, rule);
		return elf_vaddr + 1 == entry.end ? check_for_call(module->elf, elf_vaddr, rule) :
						    rule;
	}
	if (module->go && go_table_find(module->go, elf_vaddr, &go))
		return rule_from_go(&go);

	AUTO_FREE Dwarf_Frame *row = debug_frame_row(rules, elf_vaddr);

	if (row)
		return mend_lazy_binder(module, elf_vaddr, cfi_rule_from_row(row));
	return check_for_call(module->elf, elf_vaddr, rule_without_cfi(module, elf_vaddr));
}

static uint32_t index_of(struct rules *rules, const struct rule *rule)
{
	uint32_t index = dict_at(&rules->indexes, rule, sizeof(*rule))->index;

	if (index == rules->distinct.count)
		vec_push(&rules->distinct, *rule);
	return index;
}

struct cached_address *rules_derive(struct rules *rules, uint64_t elf_vaddr)
{
	struct rule rule = find_rule(rules, elf_vaddr);

	if (rules->addresses.count >= MAX_CACHED_ADDRESSES)
		map_clear(&rules->addresses);

	struct cached_address *cached = (void *)map_at(&rules->addresses, elf_vaddr);

	cached->rule_index = index_of(rules, &rule);
	return cached;
}
