/* The chain of sources for a name, from the richest to the last resort. */
#include "tracer/symbol/symbolize.h"

#include <inttypes.h>

#include "base/path.h"
#include "base/text.h"
#include "tracer/module/eh_frame.h"
#include "tracer/module/go_table.h"
#include "tracer/symbol/aliases.h"
#include "tracer/symbol/debug_info.h"
#include "tracer/symbol/plt.h"
#include "tracer/unwind/arch.h"

/*
 * The C library is in every stack, and its debug files are often there only because valgrind or gdb
 * brought them. Decompressing their DWARF would cost more than all the rest of a short recording,
 * so only their symbols are read, unless --debug-dir leads to them.
 */
static const char *const c_library_names[] = { "libc.so",  "libm.so",	    "libpthread.so",
					       "ld-linux", "ld-musl",	    "libc-2.",
					       "libm-2.",  "libpthread-2.", "ld-2." };

struct names {
	bool is_c_library, is_vdso;
	struct debug_info *debug_info;
	char *source;
};

static void names_destroy(void *data)
{
	struct names *names = data;

	debug_info_destroy(names->debug_info);
	free(names->source);
	free(names);
}

static bool is_c_library(const struct module *module)
{
	for (size_t i = 0; i < ARRAY_SIZE(c_library_names); i++)
		if (starts_with(path_base(module_path(module)), c_library_names[i]))
			return true;
	return false;
}

static void load_names(struct names *names, struct module *module)
{
	const struct debug_file *debug = module_debug_file(module);

	names->is_c_library = is_c_library(module);
	names->is_vdso = !strcmp(module_path(module), "[vdso]");
	if (!debug->elf)
		names->debug_info = debug_info_create(module, module_link_owner(module));
	else if (!debug->from_system || !names->is_c_library)
		names->debug_info = debug_info_create(
			module,
			(struct debug_link_owner){ debug->elf, debug->path, debug->rights });
	names->source = xasprintf("%s%s", module_symbols_source(module),
				  names->debug_info ? "+dwarf" : "");
}

static struct names *names_of(struct module *module)
{
	struct module_cache *cache = &module->caches[CACHE_NAMES];

	if (!cache->data) {
		*cache = (struct module_cache){ NEW(struct names), names_destroy };
		if (module_readable(module))
			load_names(cache->data, module);
	}
	return cache->data;
}

const char *symbolize_source(struct module *module)
{
	return names_of(module)->source ?: "unreadable";
}

static char *name_by_offset(const struct module *module, uint64_t elf_vaddr)
{
	return xasprintf("%s+0x%" PRIx64, path_base(module_path(module)), elf_vaddr);
}

/* Returns where the function starts, or the address itself, and sets *symbol if it has one. */
static uint64_t find_function(struct module *module, uint64_t elf_vaddr,
			      const struct symbol **symbol)
{
	struct eh_frame_entry entry;

	*symbol = symtab_find(module_symbols(module), elf_vaddr);
	if ((!*symbol || !(*symbol)->sized) &&
	    eh_frame_find(module_eh_frame(module), elf_vaddr, &entry) &&
	    (!*symbol || entry.start > (*symbol)->start)) {
		*symbol = NULL;
		return entry.start;
	}
	return *symbol ? (*symbol)->start : elf_vaddr;
}

uint64_t symbolize_representative(struct module *module, uint64_t elf_vaddr)
{
	const struct symbol *symbol;

	if (names_of(module)->debug_info || module->go || !module_readable(module) ||
	    elf_file_plt(module->elf, elf_vaddr))
		return elf_vaddr;
	return find_function(module, elf_vaddr, &symbol);
}

/* The vdso's exported functions may be mere jumps to the unnamed ones that do the work. */
static const struct symbol *find_jump_to(struct module *module, uint64_t target)
{
	vec_for_each(symbol, &module_symbols(module)->symbols)
		if (arch_jump_target(elf_file_bytes_at(module->elf, symbol->start),
				     symbol->start) == target)
			return symbol;
	return NULL;
}

/* The C library gives many functions a second name on purpose, as "open64" for "open". */
static char *name_symbol(struct module *module, const struct symbol *symbol)
{
	if (names_of(module)->is_c_library)
		return aliases_best_name(module_symbols(module), symbol);
	return aliases_all_names(module_symbols(module), symbol);
}

/* `frame` has what DWARF knows. A symbol is better, since it carries the namespace and class. */
static void name_function(struct module *module, uint64_t elf_vaddr, struct source_frame *frame)
{
	AUTO_FREE char *from_dwarf = TAKE_PTR(frame->function);
	const struct symbol *symbol;
	uint64_t start = find_function(module, elf_vaddr, &symbol);

	if (!symbol && names_of(module)->is_vdso)
		symbol = find_jump_to(module, start);
	if (elf_file_plt(module->elf, elf_vaddr))
		frame->function = plt_name(module->elf, module_symbols(module), elf_vaddr);
	else if (symbol && (symbol->sized || !from_dwarf))
		frame->function = name_symbol(module, symbol);
	else
		frame->function = TAKE_PTR(from_dwarf) ?: name_by_offset(module, start);
}

static void name_go_function(const struct go_location *go, struct source_frame *frame)
{
	free(frame->function);
	frame->function = xstrdup(go->function);
	if (!frame->file) {
		frame->file = xstrdup(go->file);
		frame->line = go->line;
	}
}

static void clear_frames(source_frames *frames)
{
	vec_for_each(frame, frames) {
		free(frame->function);
		free(frame->file);
	}
	frames->count = 0;
}

void source_frames_deinit(source_frames *frames)
{
	clear_frames(frames);
	vec_deinit(frames);
}

/* Such as those whose names are in a dwz file that is missing. */
static void drop_nameless_calls(source_frames *frames)
{
	size_t kept = 0;

	vec_for_each(frame, frames)
		if (frame->function)
			frames->items[kept++] = *frame;
		else
			free(frame->file);
	frames->count = kept;
}

void symbolize(struct module *module, uint64_t elf_vaddr, source_frames *frames)
{
	struct names *names = names_of(module);
	struct go_location go;

	clear_frames(frames);
	if (!module_readable(module)) {
		vec_push(frames, (struct source_frame){ name_by_offset(module, elf_vaddr) });
		return;
	}
	if (names->debug_info)
		debug_info_find(names->debug_info, elf_vaddr, frames);
	if (!frames->count)
		vec_push(frames, (struct source_frame){});
	if (module->go && go_table_find(module->go, elf_vaddr, &go))
		name_go_function(&go, &vec_last(frames));
	else
		name_function(module, elf_vaddr, &vec_last(frames));
	drop_nameless_calls(frames);
}
