/*
 * The probe of GCC, on a process whose memory is the input, repeated over all addresses. Only a
 * table of symbols and the type `int` are laid out properly, so that walks get past the first
 * checks.
 */
#include <assert.h>
#include <elf.h>

#include "tracer/probe/gcc/layout.h"
#include "tracer/probe/getter.h"
#include "tracer/probe/probe.h"

#define IMAGE_ADDRESS 0x10000
#define READINGS 3

static const char *const variables[] = {
	"input_location", "current_function_decl", "current_pass", "symtab", "line_table", "at_eof",
};

#define SYMBOLS (ARRAY_SIZE(variables) + 4)

static struct image {
	Elf64_Dyn dynamic[4];
	uint32_t hash_header[4], bucket, hashes[SYMBOLS];
	Elf64_Sym symbols[SYMBOLS];
	char strings[256];
	uint32_t getter[GETTER_BYTES / 4];
	uint64_t integer_types[16];
	unsigned char type[256], decl[256], identifier[64], int_name[4], structures[64 * 64];
} image;

#define ADDRESS(member) (IMAGE_ADDRESS + offsetof(struct image, member))
/* The variables lie where they take their values from the start of the input. */
#define VARIABLES_ADDRESS 0x20000

static const uint8_t *input;
static size_t input_size;

static size_t read_input(int64_t shift, uint64_t address, void *out, size_t size)
{
	for (size_t i = 0; i < size; i++, address++)
		((uint8_t *)out)[i] =
			address - IMAGE_ADDRESS < sizeof(image) ?
				((uint8_t *)&image)[address - IMAGE_ADDRESS] :
				input[(address - VARIABLES_ADDRESS + shift) % input_size];
	return size;
}

static void add_symbol(size_t index, const char *name, uint64_t address)
{
	size_t at = 1;
	uint32_t hash = 5381;

	while (image.strings[at])
		at += strlen(image.strings + at) + 1;
	memcpy(image.strings + at, name, strlen(name));
	while (*name)
		hash = hash * 33 + *name++;
	image.symbols[index] = (Elf64_Sym){ .st_name = at, .st_shndx = 1, .st_value = address };
	image.hashes[index] = (hash & ~1u) | (index == SYMBOLS - 1);
}

static void put(unsigned char *object, struct field field, uint64_t value)
{
	memcpy(object + field.offset, &value, field.size);
}

/* It returns the variable after the others. */
static void lay_out_getter(uint64_t variable)
{
#ifdef __aarch64__
	image.getter[0] = 0x90000000 | (VARIABLES_ADDRESS - IMAGE_ADDRESS) / 4096 / 4 << 5;
	image.getter[1] = 0xf9400000 | (variable - VARIABLES_ADDRESS) / 8 << 10;
	image.getter[2] = 0xd65f03c0;
#else
	uint64_t code = 0xc300000000058b48 | (variable - ADDRESS(getter) - 7) << 24;

	memcpy(image.getter, &code, sizeof(code));
#endif
}

static void lay_out(const struct gcc_layout *layout)
{
	size_t count = 1;

	image = (struct image){ .dynamic = { { DT_GNU_HASH, { ADDRESS(hash_header) } },
					     { DT_SYMTAB, { ADDRESS(symbols) } },
					     { DT_STRTAB, { ADDRESS(strings) } } },
				.hash_header = { 1 },
				.bucket = 1,
				.int_name = "int" };
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		add_symbol(count++, variables[i], VARIABLES_ADDRESS + i * 8);
	add_symbol(count++, "_Z21current_instantiationv", ADDRESS(getter));
	add_symbol(count++, "integer_types", ADDRESS(integer_types));
	add_symbol(count, "tree_contains_struct", ADDRESS(structures));
	lay_out_getter(VARIABLES_ADDRESS + ARRAY_SIZE(variables) * 8);
	image.integer_types[layout->int_type_index] = ADDRESS(type);
	put(image.type, layout->tree_code, layout->integer_code);
	put(image.type, layout->type_name, ADDRESS(decl));
	put(image.decl, layout->tree_code, layout->type_decl_code);
	put(image.decl, layout->decl_name, ADDRESS(identifier));
	put(image.identifier, layout->tree_code, layout->identifier_code);
	put(image.identifier, layout->identifier_text, ADDRESS(int_name));
	put(image.identifier, layout->identifier_length, strlen("int"));
	for (size_t code = layout->function_code; code <= layout->unit_code; code++)
		image.structures[code * layout->structures_per_code + layout->decl_structure] = 1;
}

static void walk(const char *exe, long release)
{
	static struct memory memory = { read_input };
	AUTO(map_deinit) struct map cache = {};
	AUTO_TEXT struct text reading = {};
	struct probed_process process = { .exe = exe, .cwd = "/", .argv_raw = "" };
	void *state = NULL;

	lay_out(gcc_layout_find(release));
	process.exports = (struct exports){ &memory, { 0, ADDRESS(dynamic) }, .cache = &cache };
	memory_begin_walk(&memory);
	assert(!gcc_probe.open(&process, &state));
	/* The last reading finds the memory changed. */
	for (int i = 1; i <= READINGS; i++) {
		memory.source = i == READINGS ? 8 : 0;
		memory_begin_walk(&memory);
		reading_begin(&reading, (struct reading_times){});
		assert(!gcc_probe.read(state, &reading));

		struct cursor frames = cursor_over(reading.items, reading.count);

		cursor_take(&frames, sizeof(struct reading_times));
		for (struct reading_frame frame; reading_next_frame(&frames, &frame);)
			assert(frame.kind >= FRAME_HEADER && frame.kind <= FRAME_PASS &&
			       *frame.name);
	}
	gcc_probe.close(state);
}

/* Here the input is the auxiliary vector and the program's headers too. */
static void find_symbol(void)
{
	static struct memory memory = { read_input };
	const Elf64_auxv_t entries[] = { { AT_PHDR, { VARIABLES_ADDRESS } },
					 { AT_PHENT, { sizeof(Elf64_Phdr) } },
					 { AT_PHNUM, { 3 } } };
	AUTO(map_deinit) struct map cache = {};

	memory_begin_walk(&memory);

	struct exports exports =
		exports_open(&memory, &(struct text){ (char *)entries, sizeof(entries) }, &cache);

	exports_find(&exports, "symtab");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2)
		return 0;
	input = data + 1;
	input_size = size - 1;
	if (data[0] % 4 == 0)
		walk("/12/cc1plus", 12);
	else if (data[0] % 4 == 1)
		walk("/16/cc1plus", 16);
	else if (data[0] % 4 == 2)
		walk("/9/lto1", 9);
	else
		find_symbol();
	return 0;
}
