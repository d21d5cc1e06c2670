/* The cache of modules. */
#include "tracer/module/modules.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/search.h"
#include "tracer/module/debuginfod.h"
#include "tracer/module/module.h"

/* Modules that no process maps are kept, the most recently used first, up to these limits. */
#define MAX_IDLE_MODULES 64
#define MAX_IDLE_COPY_BYTES (16 * MIB)
#define MAX_IDLE_FILE_BYTES (512 * MIB)
/* Time for a build to run a tool again, before its large copy or its open files are let go. */
#define GRACE_NS NS_PER_S
#define MIN_TOOL_AGE_S 60

struct modules {
	struct symbol_options options;
	struct map by_key;
	int64_t trimmed_ns;
};

struct error *symbol_options_check(const struct symbol_options *options)
{
	for (size_t i = 0; i < options->debug_dir_count; i++) {
		AUTO_PTR(closedir) DIR *directory = opendir(options->debug_dirs[i]);

		if (!directory)
			return error_remedy(error_from_errno("cannot read %s",
							     options->debug_dirs[i]),
					    "give --debug-dir a directory that holds debug files");
	}
	return options->debuginfod ? debuginfod_check() : NULL;
}

struct modules *modules_create(const struct symbol_options *options)
{
	struct modules *modules = NEW(struct modules);

	modules->options = *options;
	modules->trimmed_ns = clock_now_ns();
	return modules;
}

void modules_destroy(struct modules *modules)
{
	map_for_each(slot, &modules->by_key)
		module_destroy(slot->value.pointer);
	map_deinit(&modules->by_key);
	free(modules);
}

struct module *modules_get(struct modules *modules, struct pinned_file *file)
{
	file = pinned_file_resolve(file);

	struct module *module = map_get(&modules->by_key, pinned_file_key(file));

	if (!module) {
		module = module_create(file, &modules->options);
		map_at(&modules->by_key, pinned_file_key(file))->pointer = module;
	}
	module->used_ns = modules->trimmed_ns;
	return module;
}

struct idle_module {
	uint64_t age_ns;
	struct module *module;
};

/* What the build has just made is mostly run once. An older file is a tool, and will run again. */
static bool may_soon_run_again(const struct idle_module *idle)
{
	const struct image *image = pinned_file_image(idle->module->file);

	return idle->age_ns <= GRACE_NS && image->changed_s < time(NULL) - MIN_TOOL_AGE_S;
}

static bool is_in_the_way(const struct idle_module *idle)
{
	return (!may_soon_run_again(idle) && pinned_file_is_in_the_way(idle->module->file)) ||
	       (idle->module->holds_workload_files && idle->age_ns > GRACE_NS);
}

void modules_trim(struct modules *modules)
{
	AUTO_VEC VEC(struct idle_module) idle = {};
	size_t count = 0, copy_bytes = 0, file_bytes = 0;

	modules->trimmed_ns = clock_now_ns();
	map_for_each(slot, &modules->by_key) {
		struct module *module = slot->value.pointer;

		if (!pinned_file_shared(module->file))
			vec_push(&idle, (struct idle_module){ modules->trimmed_ns - module->used_ns,
							      module });
	}
	vec_sort(&idle, compare_starts);
	vec_for_each(entry, &idle) {
		const struct pinned_file *file = entry->module->file;
		const struct image *image = pinned_file_image(file);

		file_bytes += image->size;
		copy_bytes += image->copied_bytes;
		if (++count > MAX_IDLE_MODULES || file_bytes > MAX_IDLE_FILE_BYTES ||
		    (image->copy && copy_bytes > MAX_IDLE_COPY_BYTES &&
		     !may_soon_run_again(entry)) ||
		    is_in_the_way(entry))
			module_destroy(map_remove(&modules->by_key, pinned_file_key(file)).pointer);
	}
}
