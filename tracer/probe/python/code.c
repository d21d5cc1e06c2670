/* Reading code objects and their strings, and keeping them for later walks. */
#include "tracer/probe/python/code.h"

#include <limits.h>
#include <xxhash.h>

#include "tracer/probe/python/lines.h"
#include "tracer/probe/script.h"

#define MAX_TABLE_BYTES_PER_WALK (1 << 20)
#define MAX_KEPT_BYTES (4 << 20)
#define MAX_CODE_POINT 0x10ffff
#define FUNCTION_FLAG 1 /* CO_OPTIMIZED */

/* The fields by which a code object is recognized. */
struct code_header {
	uint64_t name, file, line_table, first_line;
};

/* Python keeps a byte of a path that is not UTF-8 as U+DC80 to U+DCFF. */
static void add_character(struct text *text, uint32_t character)
{
	if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
		text_add_char(text, (char)character);
		return;
	}

	int more_bytes = 1 + (character >= 0x800) + (character >= 0x10000);

	text_add_char(text, (char)(0xff80 >> more_bytes | character >> 6 * more_bytes));
	while (more_bytes--)
		text_add_char(text, (char)(0x80 | (character >> 6 * more_bytes & 0x3f)));
}

/* Returns it in UTF-8, to be freed. Only the instances of a subclass of str are not compact. */
static char *read_string(const struct python_codes *codes, uint64_t address, size_t limit)
{
	struct memory *memory = codes->process->exports.memory;
	const struct python_offsets *at = &codes->layout->offsets;
	uint64_t length = memory_integer(memory, address + at->string_length, 8);
	uint64_t state = memory_integer(memory, address + at->string_state, 4) >>
			 codes->layout->string_kind_shift;
	size_t width = state & 7;
	bool is_compact = state & 8, is_ascii = state & 16;
	uint64_t data = address + (is_ascii ? at->ascii_data : at->compact_data);
	struct text text = {};

	memory_require(memory,
		       is_compact && length <= limit && (width == 1 || width == 2 || width == 4));
	for (size_t i = 0; i < length && !memory->failed; i++) {
		uint32_t character = memory_integer(memory, data + i * width, width);

		if (memory_require(memory, character && character <= MAX_CODE_POINT))
			add_character(&text, character);
	}
	return text_take(&text);
}

static bool afford(struct python_codes *codes, uint64_t table_bytes)
{
	if (table_bytes > codes->table_bytes_left)
		return false;
	codes->table_bytes_left -= table_bytes;
	return true;
}

static void read_line_table(struct python_codes *codes, uint64_t address, struct python_code *code)
{
	struct memory *memory = codes->process->exports.memory;
	const struct python_offsets *at = &codes->layout->offsets;
	uint64_t size = memory_integer(memory, address + at->object_size, 8);

	code->has_line_table = afford(codes, size);
	if (!code->has_line_table)
		return;
	vec_resize(&code->line_table, size);
	memory_copy(memory, address + at->bytes_data, code->line_table.items, size);
}

static size_t bytes_of(const struct python_code *code)
{
	return sizeof(*code) + strlen(code->name) + strlen(code->file) + code->line_table.count;
}

static void code_destroy(struct python_code *code)
{
	free(code->name);
	free(code->file);
	vec_deinit(&code->line_table);
	free(code);
}

static struct python_code *read_code(struct python_codes *codes, uint64_t address,
				     const struct code_header *header)
{
	struct memory *memory = codes->process->exports.memory;
	const struct python_offsets *at = &codes->layout->offsets;
	struct python_code *code = NEW(struct python_code);
	AUTO_FREE char *file = read_string(codes, header->file, PATH_MAX);

	/* Such names as "<string>" and "<frozen os>" are not paths. */
	code->file = *file == '<' || !*file ? TAKE_PTR(file) : script_path(codes->process, file);
	code->name = read_string(codes, header->name, MAX_SCRIPT_NAME_BYTES);
	code->first_line = header->first_line;
	if (at->code_instructions) {
		code->instructions = memory_integer(memory, address + at->object_size, 8);
		code->first_traceable = memory_integer(memory, address + at->code_first_traceable,
						       4);
	}
	read_line_table(codes, header->line_table, code);
	if (memory->failed)
		code_destroy(TAKE_PTR(code));
	return code;
}

static void keep_code(struct python_codes *codes, uint64_t address, struct python_code *code)
{
	if (codes->bytes > MAX_KEPT_BYTES)
		python_codes_deinit(codes);

	struct python_code *earlier = map_remove(&codes->by_address, address).pointer;

	if (earlier) {
		codes->bytes -= bytes_of(earlier);
		code_destroy(earlier);
	}
	codes->bytes += bytes_of(code);
	map_at(&codes->by_address, address)->pointer = code;
}

static struct python_code *check_code(struct python_codes *codes, uint64_t address,
				      struct python_code *code)
{
	struct memory *memory = codes->process->exports.memory;
	const struct python_offsets *at = &codes->layout->offsets;
	bool is_code = memory_pointer(memory, address + at->object_type) == codes->code_type;
	bool is_function = memory_integer(memory, address + at->code_flags, 4) & FUNCTION_FLAG;
	struct code_header header = { memory_pointer(memory, address + at->code_name),
				      memory_pointer(memory, address + at->code_file),
				      memory_pointer(memory, address + at->code_lines),
				      memory_integer(memory, address + at->code_first_line, 4) };
	uint64_t signature = XXH3_64bits(&header, sizeof(header));

	if (!memory_require(memory, is_code))
		return NULL;
	/* A module's code is freed once it has run, and the next may get all the same addresses. */
	if (code && code->signature == signature && is_function)
		return code;
	code = read_code(codes, address, &header);
	if (code) {
		code->signature = signature;
		code->is_function = is_function;
		keep_code(codes, address, code);
	}
	return code;
}

const struct python_code *python_code_at(struct python_codes *codes, uint64_t address,
					 bool is_caller)
{
	struct python_code *code = map_get(&codes->by_address, address);

	if (!is_caller || !code || !code->is_function || code->last_walk + 1 < codes->walk)
		code = check_code(codes, address, code);
	if (code)
		code->last_walk = codes->walk;
	return code;
}

uint32_t python_code_line(struct python_codes *codes, const struct python_code *code, int64_t index)
{
	struct cursor table = cursor_over(code->line_table.items, code->line_table.count);

	if (!code->has_line_table || !afford(codes, table.left))
		return 0;
	return python_line_at(codes->layout->minor, table, code->first_line, index);
}

void python_codes_begin_walk(struct python_codes *codes)
{
	codes->walk++;
	codes->table_bytes_left = MAX_TABLE_BYTES_PER_WALK;
}

void python_codes_deinit(struct python_codes *codes)
{
	map_for_each(slot, &codes->by_address)
		code_destroy(slot->value.pointer);
	map_deinit(&codes->by_address);
	codes->bytes = 0;
}
