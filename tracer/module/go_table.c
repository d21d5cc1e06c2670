/* Reading .gopclntab, whose layout is that of pcHeader and _func in Go's runtime package. */
#include "tracer/module/go_table.h"

#include "base/search.h"
#include "base/text.h"
#include "tracer/module/leb128.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2
#define INLINE_INDEX_TABLE 2

/* Words of the runtime's moduledata, which since Go 1.26 has a section of its own. */
#define MODULE_FIRST_PC 20
#define MODULE_TEXT 22

/* After the others that switch stacks, such as mcall, the goroutine may be running elsewhere. */
static const char *const waiting_switches[] = { "runtime.systemstack", "runtime.asmcgocall",
						"runtime.nanotime1", "runtime.walltime",
						"time.now" };

struct header {
	uint32_t magic;
	uint8_t padding[2], instruction_size, pointer_size;
	uint64_t function_count, file_count, text_vaddr;
	uint64_t names, units, files, values, functions; /* offsets in the section */
};

struct __attribute__((packed)) index_row {
	uint32_t start, offset;
};

struct function {
	uint32_t start, name, arguments, defer_return;
	uint32_t sp_table, file_table, line_table, table_count, unit;
};

struct go_table {
	struct cursor section;
	struct header header;
	const struct index_row *index; /* with one more row, for the end of the last function */
};

static struct cursor bytes_at(const struct go_table *table, uint64_t part, uint64_t offset)
{
	struct cursor cursor = table->section;

	cursor_take(&cursor, part);
	cursor_take(&cursor, offset);
	return cursor;
}

static const char *string_at(const struct go_table *table, uint64_t part, uint64_t offset)
{
	struct cursor cursor = bytes_at(table, part, offset);

	return cursor_string(&cursor);
}

static bool is_header(const struct header *header)
{
	return (header->magic == MAGIC_1_18 || header->magic == MAGIC_1_20) &&
	       !header->padding[0] && !header->padding[1] && header->pointer_size == 8 &&
	       header->function_count <= UINT32_MAX;
}

struct go_table *go_table_parse(struct cursor section, uint64_t text_vaddr)
{
	struct go_table table = { .section = section };
	struct cursor cursor = section;

	table.header = cursor_read(&cursor, struct header);
	if (!is_header(&table.header))
		return NULL;
	table.header.text_vaddr = text_vaddr;
	cursor = bytes_at(&table, table.header.functions, 0);
	table.index = cursor_take(&cursor,
				  (table.header.function_count + 1) * sizeof(*table.index));
	return table.index ? xmemdup(&table, sizeof(table)) : NULL;
}

/* Returns the address of runtime.text, or 0. A program that has C code starts .text with that. */
static uint64_t find_text(const struct elf_file *file, uint64_t table_vaddr)
{
	uint64_t text = elf_file_pointer_at(file,
					    table_vaddr + offsetof(struct header, text_vaddr));
	GElf_Shdr module;

	/* Since Go 1.26 the table leaves it out. The first word of the module points at the table.
	 */
	if (text || !elf_file_section(file, ".go.module", &module) ||
	    elf_file_pointer_at(file, module.sh_addr) != table_vaddr)
		return text;
	text = elf_file_pointer_at(file, module.sh_addr + MODULE_TEXT * sizeof(uint64_t));
	return text == elf_file_pointer_at(file,
					   module.sh_addr + MODULE_FIRST_PC * sizeof(uint64_t)) ?
		       text :
		       0;
}

/* The system's linker merges the table of position-independent code into a section of other data.
 */
static struct go_table *search_section(const struct elf_file *file, const char *name)
{
	struct cursor bytes = elf_file_section_bytes(file, name);
	GElf_Shdr section;

	if (!elf_file_section(file, name, &section))
		return NULL;
	for (; bytes.left >= sizeof(struct header); cursor_take(&bytes, sizeof(uint64_t))) {
		struct cursor rest = bytes;
		struct header header = cursor_read(&rest, struct header);

		if (is_header(&header)) {
			uint64_t text = find_text(file,
						  section.sh_addr + section.sh_size - bytes.left);

			return text ? go_table_parse(bytes, text) : NULL;
		}
	}
	return NULL;
}

struct go_table *go_table_create(const struct elf_file *file)
{
	GElf_Shdr header;

	if (!elf_file_section(file, ".go.buildinfo", &header))
		return search_section(file, ".gopclntab");
	return search_section(file, ".gopclntab")		      ?:
		       search_section(file, ".data.rel.ro.gopclntab") ?:
		       search_section(file, ".data.rel.ro");
}

/* A table is a run of pairs: a zigzag change of the value, and how many instructions it lasts. */
static int32_t value_at(const struct go_table *table, uint32_t offset, uint64_t code_offset)
{
	struct cursor cursor = bytes_at(table, table->header.values, offset);
	uint32_t value = -1;

	for (uint64_t end = 0; offset && !cursor.overrun;) {
		uint32_t change = cursor_uleb128(&cursor);

		if (!change && end)
			break;
		value += -(change & 1) ^ change >> 1;
		end += cursor_uleb128(&cursor) * table->header.instruction_size;
		if (code_offset < end)
			return value;
	}
	return -1;
}

static void find_line(const struct go_table *table, const struct function *function,
		      uint64_t code_offset, struct go_location *location)
{
	int32_t file = value_at(table, function->file_table, code_offset);
	int32_t line = value_at(table, function->line_table, code_offset);

	if (file < 0 || line <= 0)
		return;

	struct cursor unit = bytes_at(table, table->header.units,
				      ((uint64_t)function->unit + file) * sizeof(uint32_t));
	uint32_t name = cursor_read(&unit, uint32_t);

	location->file = unit.overrun ? NULL : string_at(table, table->header.files, name);
	location->line = location->file ? line : 0;
}

bool go_table_find(const struct go_table *table, uint64_t elf_vaddr, struct go_location *location)
{
	uint64_t text_offset = elf_vaddr - table->header.text_vaddr;
	size_t count = count_up_to(table->index, table->header.function_count + 1, start,
				   text_offset);

	if (!count || count > table->header.function_count)
		return false;

	struct cursor cursor = bytes_at(table, table->header.functions,
					table->index[count - 1].offset);
	struct function function = cursor_read(&cursor, struct function);
	uint64_t code_offset = text_offset - function.start;

	if (table->header.magic == MAGIC_1_20)
		cursor_take(&cursor, sizeof(int32_t)); /* the first line */

	uint8_t flags = cursor_read(&cursor, uint32_t) >> 8;

	*location = (struct go_location){
		.function = string_at(table, table->header.names, function.name),
		.frame_size = value_at(table, function.sp_table, code_offset),
		.switches_stacks = flags & FLAG_WRITES_SP,
		.outermost = flags & FLAG_TOP_FRAME,
	};
	if (cursor.overrun || !location->function)
		return false;
	location->returns_to_caller = location->switches_stacks &&
				      string_index(location->function, waiting_switches,
						   ARRAY_SIZE(waiting_switches)) >= 0;
	cursor_take(&cursor, INLINE_INDEX_TABLE * sizeof(uint32_t));
	if (function.table_count <= INLINE_INDEX_TABLE ||
	    value_at(table, cursor_read(&cursor, uint32_t), code_offset) < 0)
		find_line(table, &function, code_offset, location);
	return true;
}
