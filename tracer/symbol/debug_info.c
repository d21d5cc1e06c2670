/* Looking addresses up in DWARF, reading only the compilation units that samples fall in. */
#include "tracer/symbol/debug_info.h"

#include <dwarf.h>

#include "base/path.h"
#include "base/search.h"
#include "tracer/module/dwarf_file.h"
#include "tracer/symbol/dwarf_names.h"
#include "tracer/symbol/lines.h"

/* To list a unit's files libdw reads its lines too, and keeps about 50 bytes a row until closed. */
#define MAX_LOADED_LINES 800000
#define MAX_NESTING 256

struct call_range {
	uint64_t start, end;
	Dwarf_Die die;
};

struct function_range {
	uint64_t start, end;
	Dwarf_Die die;
	bool indexed;
	VEC(struct call_range) inlined_calls; /* each before those that are inlined into it */
};

struct unit {
	Dwarf_Die die; /* with split DWARF, the skeleton, which has the line table */
	bool indexed;
	VEC(struct function_range) functions;
	line_rows lines;
};

struct unit_range {
	uint64_t start, end;
	size_t unit;
};

struct debug_info {
	struct module *module;
	struct debug_link_owner file;
	struct debug_file shared; /* by dwz */
	Dwarf *dwarf, *shared_dwarf;
	VEC(struct unit) units;
	VEC(struct unit_range) ranges;
	size_t loaded_lines;
	struct dwarf_names names;
};

/* A linker moves the ranges of the code that it discards to address 0, or 1. */
#define for_each_range(die, start, end)                                                \
	for (Dwarf_Addr base_, start, end, next_ = 0;                                  \
	     (ptrdiff_t)(next_ = dwarf_ranges(die, next_, &base_, &start, &end)) > 0;) \
		if (start > 1 && start < end)

/* Not from .debug_aranges: clang leaves that out. */
static void load(struct debug_info *info)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	info->dwarf = dwarf_file_open(info->file.elf, DWARF_FOR_NAMES);
	if (info->dwarf && info->shared_dwarf)
		dwarf_setalt(info->dwarf, info->shared_dwarf);
	while (!dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &die, NULL) && die.addr) {
		for_each_range(&die, start, end)
			vec_push(&info->ranges,
				 (struct unit_range){ start, end, info->units.count });
		vec_push(&info->units, (struct unit){ .die = die });
	}
	vec_sort(&info->ranges, compare_starts);
}

static void unload(struct debug_info *info)
{
	vec_for_each(unit, &info->units) {
		vec_for_each(function, &unit->functions)
			vec_deinit(&function->inlined_calls);
		vec_deinit(&unit->functions);
		vec_deinit(&unit->lines);
	}
	vec_deinit(&info->units);
	vec_deinit(&info->ranges);
	dwarf_names_deinit(&info->names);
	dwarf_end(info->dwarf);
	info->loaded_lines = 0;
}

struct debug_info *debug_info_create(struct module *module, struct debug_link_owner file)
{
	struct debug_info *info = NEW(struct debug_info);

	info->file = file;
	info->module = module;
	info->shared = debug_file_find_shared(&file, module->options);
	module->holds_workload_files |= debug_file_holds_workload_file(&info->shared);
	if (info->shared.elf)
		info->shared_dwarf = dwarf_file_open(info->shared.elf, DWARF_FOR_NAMES);
	load(info);
	if (info->ranges.count)
		return info;
	debug_info_destroy(info);
	return NULL;
}

void debug_info_destroy(struct debug_info *info)
{
	if (!info)
		return;
	unload(info);
	dwarf_end(info->shared_dwarf);
	debug_file_deinit(&info->shared);
	free(info);
}

/* Distributions build with a relative directory, from which no absolute path can be made. */
static char *path_in_unit(Dwarf_Die *unit, const char *path)
{
	const char *directory = dwarf_string_of(unit, DW_AT_comp_dir);

	return path_absolute(directory && *directory == '/' ? directory : NULL, path) ?:
		       xstrdup(path);
}

/* Functions may be defined inside namespaces, classes and other functions. */
static void index_functions(struct unit *unit, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			if (dwarf_hasattr(&die, DW_AT_declaration))
				break;
			for_each_range(&die, start, end)
				vec_push(&unit->functions,
					 (struct function_range){ start, end, die });
			__attribute__((fallthrough));
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_lexical_block:
			index_functions(unit, &die, depth + 1);
		}
	} while (!dwarf_siblingof(&die, &die));
}

/* libdw opens a .dwo file itself, with our rights, and would wait for ever on a FIFO. */
static bool has_split_file(struct debug_info *info, Dwarf_Die *skeleton)
{
	const char *name = dwarf_string_of(skeleton, DW_AT_dwo_name) ?:
				   dwarf_string_of(skeleton, DW_AT_GNU_dwo_name);
	AUTO_FREE char *path = name ? path_in_unit(skeleton, name) : NULL;

	if (!path || !debug_file_is_safe_to_open(&info->file, path))
		return false;
	info->module->holds_workload_files = true;
	return true;
}

static void index_unit(struct debug_info *info, struct unit *unit)
{
	Dwarf_Die split = {};

	if (has_split_file(info, &unit->die))
		dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	index_functions(unit, split.addr ? &split : &unit->die, 0);
	vec_sort(&unit->functions, compare_starts);
	lines_read(&unit->lines, info->file.elf, &unit->die);
	info->loaded_lines += unit->lines.count;
	unit->indexed = true;
}

static void index_inlined_calls(struct function_range *function, Dwarf_Die *scope, int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(scope, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine)
			for_each_range(&die, start, end)
				vec_push(&function->inlined_calls,
					 (struct call_range){ start, end, die });
		if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block)
			index_inlined_calls(function, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static void set_place(struct source_frame *frame, struct unit *unit, const char *file,
		      uint32_t line)
{
	if (!file)
		return;
	frame->file = path_in_unit(&unit->die, file);
	frame->line = line;
}

static void set_place_of_call(struct source_frame *caller, struct unit *unit, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line = 0;
	Dwarf_Files *files;
	Dwarf_Die owner;

	dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) &&
	    !dwarf_getsrcfiles(dwarf_diecu(call, &owner, NULL, NULL), &files, NULL))
		set_place(caller, unit, dwarf_filesrc(files, file, NULL, NULL), line);
}

/* Frames are found from the outside in, so each goes in front of those before it. */
static void add_frames(struct debug_info *info, struct unit *unit, uint64_t elf_vaddr,
		       source_frames *frames)
{
	struct function_range *function = last_starting_by(&unit->functions, elf_vaddr);

	vec_push(frames, (struct source_frame){});
	if (!function || elf_vaddr >= function->end)
		return;

	if (!TAKE(function->indexed, true))
		index_inlined_calls(function, &function->die, 0);
	frames->items[0].function = dwarf_function_name(&info->names, &function->die);
	vec_for_each(call, &function->inlined_calls) {
		if (elf_vaddr < call->start || elf_vaddr >= call->end ||
		    frames->count > MAX_NESTING)
			continue;
		set_place_of_call(&frames->items[0], unit, &call->die);
		vec_splice(frames, 0, 0, 1);
		frames->items[0] = (struct source_frame){
			dwarf_function_name(&info->names, &call->die), .inlined = true
		};
	}
}

void debug_info_find(struct debug_info *info, uint64_t elf_vaddr, source_frames *frames)
{
	const struct unit_range *range = last_starting_by(&info->ranges, elf_vaddr);

	if (!range || elf_vaddr >= range->end)
		return;

	struct unit *unit = &info->units.items[range->unit];

	if (!unit->indexed && info->loaded_lines > MAX_LOADED_LINES) {
		unload(info);
		load(info);
		debug_info_find(info, elf_vaddr, frames);
		return;
	}
	if (!unit->indexed)
		index_unit(info, unit);
	add_frames(info, unit, elf_vaddr, frames);

	const struct line_row *row = lines_find(&unit->lines, elf_vaddr);
	Dwarf_Files *files;

	if (row && !dwarf_getsrcfiles(&unit->die, &files, NULL))
		set_place(&frames->items[0], unit, dwarf_filesrc(files, row->file, NULL, NULL),
			  row->line);
}
