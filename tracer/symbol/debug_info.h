/* Files, lines and inlined calls from DWARF. */
#pragma once

#include "tracer/symbol/symbolize.h"

struct debug_info;

/* Returns NULL if the file, which is the module's binary or its debug file, describes no code. */
struct debug_info *debug_info_create(struct module *module, struct debug_link_owner file);

/* Accepts NULL. */
void debug_info_destroy(struct debug_info *info);

/* Adds the frames at the address, if it knows any. The last one's function may be NULL. */
void debug_info_find(struct debug_info *info, uint64_t elf_vaddr, source_frames *frames);
