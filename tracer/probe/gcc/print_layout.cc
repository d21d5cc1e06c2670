// Prints one row of layouts.inc. scripts/gcc-layout compiles it against a release's plugin headers.
#include <cstdio>
#include <string>
#include <type_traits>

// GCC's headers depend on their order.
// clang-format off
#include "gcc-plugin.h"
#include "plugin-version.h"
#include "tree.h"
#include "cp/cp-tree.h"
#include "tree-pass.h"
#include "cgraph.h"
// clang-format on

static std::string line = "\t";

static void print(const char *name, const std::string &value)
{
	std::string item = std::string(".") + name + " = " + value + ",";

	if (line.size() + item.size() > 92) {
		puts(line.c_str());
		line = "\t";
	}
	line += (line.size() > 1 ? " " : "") + item;
}

// offsetof cannot measure a bit-field, so the member is cleared in an object full of ones.
template <typename Object, typename Clear> static std::string measure(Clear clear)
{
	alignas(Object) unsigned char bytes[sizeof(Object)];
	size_t offset = 0, size = 0;

	memset(bytes, 0xff, sizeof(bytes));
	clear(reinterpret_cast<Object *>(bytes));
	while (bytes[offset] == 0xff)
		offset++;
	for (; offset + size < sizeof(bytes) && bytes[offset + size] != 0xff; size++)
		if (bytes[offset + size])
			return "a field that is not made of whole bytes";
	return "{ " + std::to_string(offset) + ", " + std::to_string(size) + " }";
}

#define FIELD(name, type, member) \
	print(#name,              \
	      measure<type>([](type *object) { object->member = decltype(object->member)(); }))
#define VALUE(name, value) print(#name, std::to_string((unsigned long long)(value)))

#if GCCPLUGIN_VERSION_MAJOR < 14
#define m_expansion expansion
#define m_location_adhoc_data_map location_adhoc_data_map
#endif

static void print_locations()
{
	VALUE(location_size, sizeof(location_t));
	VALUE(first_macro_location, LINE_MAP_MAX_LOCATION);
	VALUE(last_macro_location, MAX_LOCATION_T);
	FIELD(maps, line_maps, info_ordinary.maps);
	FIELD(map_count, line_maps, info_ordinary.used);
	FIELD(macro_maps, line_maps, info_macro.maps);
	FIELD(macro_map_count, line_maps, info_macro.used);
	FIELD(adhoc_entries, line_maps, m_location_adhoc_data_map.data);
	VALUE(map_size, sizeof(line_map_ordinary));
	VALUE(macro_map_size, sizeof(line_map_macro));
	VALUE(adhoc_entry_size, sizeof(location_adhoc_data));
	FIELD(map_start, line_map, start_location);
	FIELD(map_file, line_map_ordinary, to_file);
	FIELD(map_line, line_map_ordinary, to_line);
	FIELD(map_column_bits, line_map_ordinary, m_column_and_range_bits);
	FIELD(map_included_from, line_map_ordinary, included_from);
	FIELD(macro_map_expansion, line_map_macro, m_expansion);
	FIELD(adhoc_location, location_adhoc_data, locus);
}

static void print_trees()
{
	FIELD(tree_code, tree_base, code);
	FIELD(identifier_text, tree_identifier, id.str);
	FIELD(identifier_length, tree_identifier, id.len);
	FIELD(list_purpose, tree_list, purpose);
	FIELD(type_name, tree_type_common, name);
	FIELD(decl_location, tree_decl_minimal, locus);
	FIELD(decl_uid, tree_decl_minimal, uid);
	FIELD(decl_name, tree_decl_minimal, name);
	FIELD(decl_context, tree_decl_minimal, context);
	FIELD(decl_assembler_name, tree_decl_with_vis, assembler_name);
	FIELD(decl_function, tree_function_decl, f);
	FIELD(function_end, function, function_end_locus);
	VALUE(identifier_code, IDENTIFIER_NODE);
	VALUE(list_code, TREE_LIST);
	VALUE(integer_code, INTEGER_TYPE);
	VALUE(enum_code, ENUMERAL_TYPE);
	VALUE(struct_code, RECORD_TYPE);
	VALUE(union_code, UNION_TYPE);
	VALUE(function_code, FUNCTION_DECL);
	VALUE(type_decl_code, TYPE_DECL);
	VALUE(namespace_code, NAMESPACE_DECL);
	VALUE(unit_code, TRANSLATION_UNIT_DECL);
	VALUE(structures_per_code, sizeof(tree_contains_struct[0]));
	VALUE(decl_structure, TS_DECL_MINIMAL);
	VALUE(int_type_index, itk_int);
}

int main()
{
	printf("{\t.release = %d,\n", GCCPLUGIN_VERSION_MAJOR);
	print_locations();
	print_trees();
	FIELD(level_outer, tinst_level, next);
	FIELD(level_subject, tinst_level, tldcl);
	FIELD(level_location, tinst_level, locus);
	FIELD(level_references, tinst_level, refcount);
	FIELD(pass_name, opt_pass, name);
	FIELD(symtab_state, symbol_table, state);
	VALUE(parsing_state, PARSING);
	VALUE(last_state, FINISHED);
	printf("%s },\n", line.c_str());
}
