/* From the call frame information (CFI) that compilers write to a rule. */
#pragma once

#include "tracer/module/eh_frame.h"
#include "tracer/unwind/rule.h"

/*
 * Reads the rule at an address from the entry that covers it. It knows only what compilers write
 * for ordinary functions, and returns false for the rest, which is then libdw's to read.
 */
bool cfi_read_plain_rule(const struct elf_file *file, const struct eh_frame_entry *entry,
			 uint64_t elf_vaddr, struct rule *rule);

/* The rule for any row that libdw has read. */
struct rule cfi_rule_from_row(Dwarf_Frame *row);
