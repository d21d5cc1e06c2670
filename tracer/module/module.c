/* Loading one binary, as little of it as is asked for. */
#include "tracer/module/module.h"

#include "base/clock.h"
#include "tracer/module/eh_frame.h"
#include "tracer/module/go_table.h"

struct module *module_create(struct pinned_file *file, const struct symbol_options *options)
{
	struct module *module = NEW(struct module);

	module->file = pinned_file_retain(file);
	module->options = options;
	module->elf = elf_file_from_image(pinned_file_image(file));
	if (module->elf)
		module->go = go_table_create(module->elf);
	return module;
}

static void drop_cache(struct module *module, enum module_cache_kind kind)
{
	struct module_cache cache = TAKE(module->caches[kind], (struct module_cache){});

	if (cache.data)
		cache.destroy(cache.data);
}

static void drop_symbols(struct module *module)
{
	symtab_deinit(&module->symbols);
	elf_file_destroy(TAKE_PTR(module->mini_debug_file));
	module->symbols_source = NULL;
}

void module_destroy(struct module *module)
{
	for (int kind = 0; kind < CACHE_KIND_COUNT; kind++)
		drop_cache(module, kind);
	drop_symbols(module);
	download_release(module->download);
	eh_frame_destroy(module->eh_frame);
	free(module->go);
	debug_file_deinit(&module->debug);
	elf_file_destroy(module->elf);
	pinned_file_release(module->file);
	free(module);
}

const char *module_path(const struct module *module)
{
	return pinned_file_path(module->file);
}

bool module_readable(struct module *module)
{
	/* Asking the kernel once a tick is enough: file times move no faster. */
	int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC_COARSE);

	if (now_ns != TAKE(module->checked_ns, now_ns) && !module->changed)
		module->changed = image_changed(pinned_file_image(module->file));
	return module->elf && !module->changed;
}

struct debug_link_owner module_link_owner(const struct module *module)
{
	return (struct debug_link_owner){ module->elf, module_path(module),
					  pinned_file_rights(module->file) };
}

/* Returns whether a debug file has come. */
static bool take_download(struct module *module, int64_t deadline_ns)
{
	if (!module->download || !download_wait(module->download, deadline_ns))
		return false;
	module->debug = debug_file_from_download(module->download, module->elf->build_id);
	download_release(TAKE_PTR(module->download));
	return module->debug.elf;
}

bool module_finish_download(struct module *module, int64_t deadline_ns)
{
	if (!take_download(module, deadline_ns))
		return false;
	drop_cache(module, CACHE_RULES);
	drop_cache(module, CACHE_NAMES);
	drop_symbols(module);
	return true;
}

const struct debug_file *module_debug_file(struct module *module)
{
	struct debug_link_owner binary = module_link_owner(module);
	GElf_Shdr header;

	if (TAKE(module->debug_file_sought, true) ||
	    elf_file_section(module->elf, ".debug_info", &header))
		return &module->debug;
	module->debug = debug_file_find(&binary, module->options);
	module->holds_workload_files |= debug_file_holds_workload_file(&module->debug);
	if (!module->debug.elf && module->options->debuginfod && module->elf->build_id) {
		module->download = download_start(module->elf->build_id);
		take_download(module, 0);
	}
	return &module->debug;
}

/* Returns where they came from. */
static const char *load_symbols(struct module *module)
{
	const struct debug_file *debug = module_debug_file(module);
	struct symtab *symbols = &module->symbols;

	if (symtab_load(symbols, &(struct symbol_source){ debug->elf, SHT_SYMTAB }, 1))
		return debug->found_by;
	if (symtab_load(symbols, &(struct symbol_source){ module->elf, SHT_SYMTAB }, 1))
		return "symtab";
	module->mini_debug_file = debug_file_unpack_mini(module->elf);

	const struct symbol_source partial[] = { { module->elf, SHT_DYNSYM },
						 { module->mini_debug_file, SHT_SYMTAB } };
	bool has_any = symtab_load(symbols, partial, ARRAY_SIZE(partial));

	if (has_any && module->mini_debug_file)
		return "minidebuginfo";
	if (module->go)
		return "gopclntab";
	return has_any ? "dynsym" : "none";
}

const char *module_symbols_source(struct module *module)
{
	if (!module->symbols_source)
		module->symbols_source = load_symbols(module);
	return module->symbols_source;
}

const struct symtab *module_symbols(struct module *module)
{
	module_symbols_source(module);
	return &module->symbols;
}

struct eh_frame *module_eh_frame(struct module *module)
{
	if (!module->eh_frame)
		module->eh_frame = eh_frame_create(module->elf);
	return module->eh_frame;
}
