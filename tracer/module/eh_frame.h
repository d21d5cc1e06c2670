/* A binary's .eh_frame: the rules that libdw reads from it, and where its functions start. */
#pragma once

#include <elfutils/libdw.h>

#include "tracer/module/elf_file.h"

struct eh_frame;

/* The entry, an FDE, that describes one function. All are ELF addresses. */
struct eh_frame_entry {
	uint64_t start, entry_vaddr;
	uint64_t end; /* 0 if the entry has a rare encoding, which only libdw reads */
};

/* Works for a file without the section too. The file must outlive it. */
struct eh_frame *eh_frame_create(const struct elf_file *file);

/* Accepts NULL. */
void eh_frame_destroy(struct eh_frame *eh_frame);

/* Returns the row for the address, or NULL. The caller frees it before the next call. */
Dwarf_Frame *eh_frame_row(struct eh_frame *eh_frame, uint64_t elf_vaddr);

/* Finds the entry that covers the address. */
bool eh_frame_find(struct eh_frame *eh_frame, uint64_t elf_vaddr, struct eh_frame_entry *entry);

/* Whether the file has .eh_frame_hdr. Without it, eh_frame_find misses entries of rare encodings.
 */
bool eh_frame_has_table(const struct eh_frame *eh_frame);

/* Whether no entry describes any of the code from `first` to `last`. */
bool eh_frame_is_gap(struct eh_frame *eh_frame, uint64_t first, uint64_t last);
