/* The name of a function that has several symbols. */
#pragma once

#include "tracer/module/symtab.h"

/* The most familiar of the symbols that start where `first` does, demangled. The caller frees it.
 */
char *aliases_best_name(const struct symtab *table, const struct symbol *first);

/*
 * The same, but functions that a compiler or linker may have folded into one are all named, as in
 * "read_all or write_all". The code may have run as any of them.
 */
char *aliases_all_names(const struct symtab *table, const struct symbol *first);
