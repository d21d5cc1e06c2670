/* The names of functions in DWARF, with their namespaces and classes. */
#pragma once

#include <elfutils/libdw.h>

#include "base/map.h"

/* Names that took a search to make. A zeroed one is empty. It must not outlive the DWARF. */
struct dwarf_names {
	struct map by_entry; /* where a DIE is in memory -> its name */
};

void dwarf_names_deinit(struct dwarf_names *names);

/* For a function or an inlined call. Returns the name, to be freed, or NULL. */
char *dwarf_function_name(struct dwarf_names *names, Dwarf_Die *die);

/* A string attribute of the entry, or of the one that it is an instance of; or NULL. */
const char *dwarf_string_of(Dwarf_Die *die, int attribute_name);
