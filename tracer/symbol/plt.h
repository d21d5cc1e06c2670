/* Naming the stubs of the procedure linkage table, which have no symbols. */
#pragma once

#include "tracer/module/symtab.h"

/* Returns "puts@plt" or the like for an address that is in a stub. The caller frees it. */
char *plt_name(const struct elf_file *file, const struct symtab *symbols, uint64_t elf_vaddr);
