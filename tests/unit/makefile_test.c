/* Finding lines in a makefile. tests/cli/probe_make.bats checks the usual cases against make. */
#include "tests/unit/test.h"
#include "tracer/record/makefile.h"

DEFINE_AUTO_PTR(struct makefile, makefile_destroy)
#define MAKEFILE(string) AUTO_PTR(makefile_destroy) struct makefile *makefile = create(string)

static struct makefile *create(const char *string)
{
	struct text text = {};

	text_add(&text, string);
	return makefile_create(&text);
}

TEST(equal_commands_are_told_apart_in_any_order)
{
	MAKEFILE("a:\n\tx\n#\n\tx\n\n\tx\n");

	assert_int_equal(makefile_find_recipe_line(makefile, 2, 2, "x"), 6);
	assert_int_equal(makefile_find_recipe_line(makefile, 2, 1, "x"), 4);
	assert_int_equal(makefile_find_recipe_line(makefile, 2, 1, "x"), 4);
	assert_int_equal(makefile_find_recipe_line(makefile, 2, 2, "x"), 6);
}

TEST(a_command_is_not_taken_for_one_that_it_begins_with)
{
	MAKEFILE("a: ; w\nifdef NO\n\tcc -c\n\tcc\nelse\n\tcc -c a.c\nendif\n");

	assert_int_equal(makefile_find_recipe_line(makefile, 1, 1, "cc -c a.c"), 6);
}

TEST(the_search_ends_with_the_recipe_and_with_the_file)
{
	MAKEFILE("$(eval $(RULE))\nb:\n\tx\\");

	assert_int_equal(makefile_find_recipe_line(makefile, 1, 1, "x"), 1);
	assert_int_equal(makefile_find_recipe_line(makefile, 3, 1, "x"), 3);
	assert_int_equal(makefile_find_recipe_line(makefile, 9, 1, "x"), 9);
}

TEST(an_appended_variable_leads_to_its_one_call)
{
	MAKEFILE(
		"AB = $(shell 1)\nexport A ?= a \\\n ${shell 2}\nA += b\nA += $(shell 3)\nA += c\n");

	assert_int_equal(makefile_find_shell_call(makefile, 4, "A"), 2);
	assert_int_equal(makefile_find_shell_call(makefile, 5, "A"), 5);
	assert_int_equal(makefile_find_shell_call(makefile, 6, "A"), 6);
}

RUN_TESTS(cmocka_unit_test(equal_commands_are_told_apart_in_any_order),
	  cmocka_unit_test(a_command_is_not_taken_for_one_that_it_begins_with),
	  cmocka_unit_test(the_search_ends_with_the_recipe_and_with_the_file),
	  cmocka_unit_test(an_appended_variable_leads_to_its_one_call))
