/* Parsing a new program's stack. */
#include "tracer/capture/ptrace/program/initial_stack.h"

#include <elf.h>
#include <string.h>

#include "tests/unit/test.h"

#define BASE 0x1000

/* The stack of `A=1 AB=2 ./x x ''` in a 32-bit program. */
static const struct image32 {
	uint32_t words[13];
	char strings[16];
} image = {
	{ 2, BASE + 52, BASE + 54, 0, BASE + 55, BASE + 60, 0, AT_PAGESZ, 4096, AT_EXECFN,
	  BASE + 64, AT_NULL, 0 },
	"x\0\0AB=2\0A=1\0./x",
};

static bool parse(struct initial_stack *stack, const struct image32 *bytes, size_t size)
{
	return initial_stack_parse(stack, (const char *)bytes, size, BASE, sizeof(uint32_t));
}

TEST(a_32_bit_stack_gives_its_strings)
{
	struct initial_stack stack;

	assert_true(parse(&stack, &image, sizeof(image)));
	assert_int_equal(stack.arguments_size, 3);
	assert_memory_equal(stack.arguments, "x\0", 3);
	assert_string_equal(stack.filename, "./x");
	assert_string_equal(initial_stack_getenv(&stack, "A"), "1");
	assert_null(initial_stack_getenv(&stack, "B"));
	assert_int_equal(stack.argv_address, BASE + 4);
	assert_int_equal(stack.envp_address, BASE + 16);
}

TEST(a_copy_that_is_cut_anywhere_is_refused)
{
	struct initial_stack stack;

	for (size_t size = 0; size < sizeof(image); size++)
		assert_false(parse(&stack, &image, size));
}

TEST(a_pointer_outside_the_copy_is_refused)
{
	static const int pointers[] = { 1, 4, 10 };
	struct initial_stack stack;

	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++) {
		struct image32 damaged = image;

		damaged.words[pointers[i]] = BASE - 1;
		assert_false(parse(&stack, &damaged, sizeof(damaged)));
		damaged.words[pointers[i]] = BASE + sizeof(image);
		assert_false(parse(&stack, &damaged, sizeof(damaged)));
	}
}

RUN_TESTS(cmocka_unit_test(a_32_bit_stack_gives_its_strings),
	  cmocka_unit_test(a_copy_that_is_cut_anywhere_is_refused),
	  cmocka_unit_test(a_pointer_outside_the_copy_is_refused))
