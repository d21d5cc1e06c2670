/* An ELF file of either class, opened with libelf. Any part of it may be missing or damaged. */
#pragma once

#include <gelf.h>

#include "base/cursor.h"
#include "base/vec.h"
#include "tracer/module/image.h"

/* A loaded part of the file. */
struct segment {
	uint64_t file_offset, elf_vaddr, size;
};

/* A section of the procedure linkage table. */
struct plt {
	uint64_t elf_vaddr, size, stub_size;
};

struct elf_file {
	Elf *elf;
	GElf_Ehdr header;
	char *build_id; /* in hexadecimal, or NULL */
	VEC(struct segment) segments;
	VEC(struct plt) plts;
	/* The image's copy, or a private mapping of its file. libelf writes to section headers. */
	unsigned char *bytes;
	size_t size;
	bool mapped;
	struct cursor first_section_headers; /* of a copy, to be put back for its next reader */
	struct image own_image; /* empty unless it was taken over */
};

/*
 * Each returns NULL for what is not ELF in this machine's byte order. The image that the first is
 * lent must outlive the file, and serve one at a time. The second takes over its image.
 */
struct elf_file *elf_file_from_image(const struct image *image);
struct elf_file *elf_file_from_own_image(struct image image);

/* For a path that the user or the system chose, not the workload. */
struct elf_file *elf_file_from_path(const char *path);

/* Accepts NULL. */
void elf_file_destroy(struct elf_file *file);
DEFINE_AUTO_PTR(struct elf_file, elf_file_destroy)

/* Moves to the section after *section, or to the first for NULL. Returns NULL after the last. */
const char *elf_file_next_section(const struct elf_file *file, Elf_Scn **section,
				  GElf_Shdr *header);

/* Returns the section of that name if it has contents, or NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

/* The contents of that section as they are in the file, or none. */
struct cursor elf_file_section_bytes(const struct elf_file *file, const char *name);

/* The bytes from the address to the end of its segment, or none. */
struct cursor elf_file_bytes_at(const struct elf_file *file, uint64_t elf_vaddr);

/* The bytes from `start` up to `end`. It has overrun if they are not all in one segment. */
struct cursor elf_file_bytes_between(const struct elf_file *file, uint64_t start, uint64_t end);

/* Returns the section of stubs that holds the address, or NULL. */
const struct plt *elf_file_plt(const struct elf_file *file, uint64_t elf_vaddr);

/* Returns the path of the file that dwz made, and its build ID, to be freed; or NULL. */
const char *elf_file_shared_link(const struct elf_file *file, char **build_id);

/* The pointer that is stored at an address, or that the loader will put there; or 0. */
uint64_t elf_file_pointer_at(const struct elf_file *file, uint64_t elf_vaddr);
