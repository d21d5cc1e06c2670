/* Where one release of GCC keeps what the probe reads. print_layout.cc says what each field is. */
#pragma once

#include "tracer/probe/memory.h"

struct gcc_layout {
	int release;

	/* Locations: line-map.h. */
	uint8_t location_size;
	uint64_t first_macro_location, last_macro_location;
	struct field maps, map_count, macro_maps, macro_map_count, adhoc_entries;
	uint16_t map_size, macro_map_size, adhoc_entry_size;
	struct field map_start, map_file, map_line, map_column_bits, map_included_from;
	struct field macro_map_expansion, adhoc_location;

	/* Trees: tree-core.h. */
	struct field tree_code, identifier_text, identifier_length, list_purpose, type_name;
	struct field decl_location, decl_uid, decl_name, decl_context, decl_assembler_name;
	struct field decl_function, function_end;
	uint16_t identifier_code, list_code, integer_code, enum_code, struct_code, union_code;
	uint16_t function_code, type_decl_code, namespace_code, unit_code;
	uint16_t structures_per_code, decl_structure, int_type_index;

	/* Instantiations in progress: cp/cp-tree.h. */
	struct field level_outer, level_subject, level_location, level_references;

	/* The back end: tree-pass.h and cgraph.h. */
	struct field pass_name, symtab_state;
	uint16_t parsing_state, last_state;
};

/* NULL for a release that has no row. */
const struct gcc_layout *gcc_layout_find(long release);

int gcc_oldest_release(void);
int gcc_newest_release(void);
