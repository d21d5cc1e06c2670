/* The same bytes as a makefile, and as the memory of make and of bash at a fork. */
#include <assert.h>

#include "tracer/probe/origin/bash_site.h"
#include "tracer/probe/origin/make_site.h"
#include "tracer/probe/origin/site_reader.h"
#include "tracer/record/makefile.h"

#define LINES_ASKED 12
#define READS_PER_WALK 24

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void search_makefile(const uint8_t *data, size_t size)
{
	struct text text = {};

	text_append(&text, data, size);

	struct makefile *makefile = makefile_create(&text);

	for (uint32_t line = 1; line < LINES_ASKED; line++) {
		for (uint32_t index = 0; index < 3; index++)
			assert(makefile_find_recipe_line(makefile, line, index, "a") >= line);
		assert(makefile_find_shell_call(makefile, line, "A") <= line);
	}
	makefile_destroy(makefile);
}

/* The input repeats all through the address space. */
static size_t read_input(int64_t source, uint64_t address, void *out, size_t size)
{
	const struct cursor *input = (const struct cursor *)source;

	for (size_t i = 0; input->left && i < size; i++)
		((uint8_t *)out)[i] = input->at[(address + i) % input->left];
	return input->left ? size : 0;
}

/* A list in such memory never ends, and the usual bound would take most of the fuzzer's time. */
static void begin_short_walk(struct memory *memory)
{
	memory_begin_walk(memory);
	memory->reads_left = READS_PER_WALK;
}

static void walk_memory(struct cursor input)
{
	static struct memory memory = { read_input };
	struct site_program program = { .job = { 32, 40, 72, 76 }, .bash = { 16, FNV_SEED } };
	AUTO_SITE_READER struct site_reader site = { &memory };

	for (size_t i = 0; i < SITE_SYMBOL_COUNT; i++)
		program.symbols[i] = MEMORY_BLOCK_BYTES + i * sizeof(uint64_t);
	memory.source = (int64_t)&input;
	begin_short_walk(&memory);
	make_read_call(&site, &program, &site.numbers);
	begin_short_walk(&memory);
	make_read_job(&site, &program, make_find_job(&site, &program, 1), &site.numbers);
	begin_short_walk(&memory);
	bash_read_site(&site, &program, bash_find_array(&site, &program, "A"), &site.numbers);
	site_event(1, 2, site.numbers, cursor_over(site.strings.items, site.strings.count));
	site_event(1, 2, site.numbers, input);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	search_makefile(data, size);
	walk_memory(cursor_over(data, size));
	return 0;
}
