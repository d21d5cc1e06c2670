/*
 * GCC gives no linkage name to an inlined function that other files cannot see: a lambda, or what
 * is static or in an anonymous namespace. Its name is then put together from the entries around it.
 */
#include "tracer/symbol/dwarf_names.h"

#include <dwarf.h>

#include "base/text.h"
#include "tracer/symbol/demangle.h"

/* How many references, and how many scopes, are followed. Damaged DWARF may have a loop. */
#define MAX_DEPTH 16

void dwarf_names_deinit(struct dwarf_names *names)
{
	map_for_each(slot, &names->by_entry)
		free(slot->value.pointer);
	map_deinit(&names->by_entry);
}

const char *dwarf_string_of(Dwarf_Die *die, int attribute_name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute_name, &attribute));
}

/* The entry that lies inside the scopes of the function or type. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die next;

	for (int i = 0; i < MAX_DEPTH; i++) {
		if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute) ?:
					       dwarf_attr(&die, DW_AT_specification, &attribute),
				       &next))
			break;
		die = next;
	}
	return die;
}

/* Entries do not point at their parents. This goes down from the unit, by their offsets. */
static bool find_scope(Dwarf_Die *die, Dwarf_Die *scope)
{
	Dwarf_Die parent, child, next;
	bool found = false;

	if (!dwarf_diecu(die, &parent, NULL, NULL))
		return false;
	while (!dwarf_child(&parent, &child) && child.addr <= die->addr) {
		while (!dwarf_siblingof(&child, &next) && next.addr <= die->addr)
			child = next;
		if (child.addr == die->addr)
			return found;
		if (dwarf_tag(&child) != DW_TAG_lexical_block) {
			*scope = child;
			found = true;
		}
		parent = child;
	}
	return false;
}

/* The class of a lambda has a call operator, and no name of its own. */
static bool is_lambda(Dwarf_Die *type)
{
	const char *name = dwarf_diename(type);
	Dwarf_Die member;

	if (dwarf_tag(type) != DW_TAG_structure_type && dwarf_tag(type) != DW_TAG_class_type)
		return false;
	if (name || dwarf_child(type, &member))
		return name && starts_with(name, "<lambda");
	do {
		if (starts_with(dwarf_diename(&member) ?: "", "operator()"))
			return true;
	} while (!dwarf_siblingof(&member, &member));
	return false;
}

/* Line and column, then the place in the file for those that do not say. */
static int compare_places(Dwarf_Die *a, Dwarf_Die *b)
{
	int lines[2] = {}, columns[2] = {};

	dwarf_decl_line(a, &lines[0]);
	dwarf_decl_line(b, &lines[1]);
	dwarf_decl_column(a, &columns[0]);
	dwarf_decl_column(b, &columns[1]);
	if (lines[0] != lines[1])
		return COMPARE(lines[0], lines[1]);
	return COMPARE(columns[0], columns[1]) ?: COMPARE(a->addr, b->addr);
}

static int count_lambdas_before(Dwarf_Die *lambda, Dwarf_Die *scope, int depth)
{
	Dwarf_Die die;
	int count = 0;

	if (depth == MAX_DEPTH || dwarf_child(scope, &die))
		return 0;
	do {
		if (dwarf_tag(&die) == DW_TAG_lexical_block)
			count += count_lambdas_before(lambda, &die, depth + 1);
		else if (is_lambda(&die))
			count += compare_places(&die, lambda) < 0;
	} while (!dwarf_siblingof(&die, &die));
	return count;
}

static const char *linkage_name(Dwarf_Die *die)
{
	return dwarf_string_of(die, DW_AT_linkage_name) ?:
		       dwarf_string_of(die, DW_AT_MIPS_linkage_name);
}

/* In the demangler's words, as far as DWARF allows. */
static void add_name(struct text *name, Dwarf_Die *die, int depth)
{
	Dwarf_Die declaration = declaration_of(*die), scope;

	if (dwarf_tag(die) == DW_TAG_subprogram && linkage_name(die)) {
		AUTO_FREE char *whole = demangle(linkage_name(die));

		text_add(name, whole);
		return;
	}
	if (depth < MAX_DEPTH && find_scope(&declaration, &scope)) {
		add_name(name, &scope, depth + 1);
		text_add(name, "::");
	} else {
		dwarf_diecu(&declaration, &scope, NULL, NULL);
	}
	if (is_lambda(die))
		text_printf(name, "{lambda#%d}", count_lambdas_before(die, &scope, 0) + 1);
	else if (dwarf_diename(die))
		text_add(name, dwarf_diename(die));
	else
		text_add(name, dwarf_tag(die) == DW_TAG_namespace ? "(anonymous namespace)" :
								    "{unnamed type}");
}

/* Link-time optimization and dwz move entries to units that do not say. */
static bool may_have_scopes(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : DW_LANG_C;

	return language != DW_LANG_C && language != DW_LANG_C89 && language != DW_LANG_C99 &&
	       language != DW_LANG_C11 && language != DW_LANG_Go;
}

char *dwarf_function_name(struct dwarf_names *names, Dwarf_Die *die)
{
	if (linkage_name(die))
		return demangle(linkage_name(die));

	Dwarf_Die declaration = declaration_of(*die);

	if (!dwarf_diename(die) || !may_have_scopes(&declaration))
		return xstrdup(dwarf_diename(die));

	union map_value *known_name = map_at(&names->by_entry, (uintptr_t)declaration.addr);

	if (!known_name->pointer) {
		struct text name = {};

		add_name(&name, &declaration, 0);
		known_name->pointer = text_take(&name);
	}
	return xstrdup(known_name->pointer);
}
