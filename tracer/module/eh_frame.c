/* Finding the entry of an address, which libdw does but does not tell. */
#include "tracer/module/eh_frame.h"

#include <dwarf.h>

#include "base/map.h"
#include "base/search.h"

#define LOOKUPS_PER_RESTART 128
#define PCREL_SDATA4 (DW_EH_PE_pcrel | DW_EH_PE_sdata4)

/* A row of the table in .eh_frame_hdr, as offsets from that section. */
struct __attribute__((packed)) header_row {
	int32_t start, entry;
};

struct eh_frame {
	const struct elf_file *file;
	Dwarf_CFI *cfi;
	unsigned int lookups;
	uint64_t header_vaddr;
	const struct header_row *rows;
	size_t row_count;
	/* Made on first use, for a file without that table. */
	bool scanned;
	VEC(struct eh_frame_entry) entries;
};

/* Every linker writes this one layout. Another is treated as no table. */
static void read_header(struct eh_frame *eh_frame, uint64_t elf_vaddr)
{
	const unsigned char usual[] = { 1, PCREL_SDATA4, DW_EH_PE_udata4,
					DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	struct cursor header = elf_file_bytes_at(eh_frame->file, elf_vaddr);
	const void *layout = cursor_take(&header, sizeof(usual) + sizeof(int32_t));
	uint64_t count = cursor_read(&header, uint32_t);
	const struct header_row *rows = cursor_take(&header, count * sizeof(*rows));

	if (header.overrun || memcmp(layout, usual, sizeof(usual)))
		return;
	eh_frame->header_vaddr = elf_vaddr;
	eh_frame->rows = rows;
	eh_frame->row_count = count;
}

/*
 * libdw overlooks a table that comes after the section, as gold and BOLT place it, and reads every
 * entry instead. Finding no section, it goes by the program header, which leads to the table.
 */
static void hide_section(const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, ".eh_frame", &header);

	header.sh_name = 0;
	if (section)
		gelf_update_shdr(section, &header);
}

struct eh_frame *eh_frame_create(const struct elf_file *file)
{
	struct eh_frame *eh_frame = NEW(struct eh_frame);
	GElf_Phdr header;

	eh_frame->file = file;
	for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &header); i++)
		if (header.p_type == PT_GNU_EH_FRAME)
			read_header(eh_frame, header.p_vaddr);
	return eh_frame;
}

void eh_frame_destroy(struct eh_frame *eh_frame)
{
	if (!eh_frame)
		return;
	dwarf_cfi_end(eh_frame->cfi);
	vec_deinit(&eh_frame->entries);
	free(eh_frame);
}

Dwarf_Frame *eh_frame_row(struct eh_frame *eh_frame, uint64_t elf_vaddr)
{
	Dwarf_Frame *row;

	/* libdw files each entry that it reads in a tree, which soon is slower than the table. */
	if (!eh_frame->lookups++ ||
	    (eh_frame->rows && !(eh_frame->lookups % LOOKUPS_PER_RESTART))) {
		if (eh_frame->rows)
			hide_section(eh_frame->file);
		dwarf_cfi_end(eh_frame->cfi);
		eh_frame->cfi = dwarf_getcfi_elf(eh_frame->file->elf);
	}
	return dwarf_cfi_addrframe(eh_frame->cfi, elf_vaddr, &row) ? NULL : row;
}

/*
 * Whether the entries under this CIE give their start as a 32-bit offset, as compilers do. The
 * encoding is the argument of the letter R, the last letter that has one.
 */
static bool has_relative_starts(const Dwarf_CIE *cie)
{
	return strchr(cie->augmentation, 'R') && cie->augmentation_data_size &&
	       cie->augmentation_data[cie->augmentation_data_size - 1] == PCREL_SDATA4;
}

static void scan_entries(struct eh_frame *eh_frame)
{
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(elf_file_section(eh_frame->file, ".eh_frame", &header), NULL);
	AUTO(map_deinit) struct map usable_cies = {};
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off at = 0, next; data && data->d_buf; at = next) {
		if (dwarf_next_cfi(eh_frame->file->header.e_ident, data, true, at, &next, &entry))
			break;
		if (dwarf_cfi_cie_p(&entry)) {
			if (has_relative_starts(&entry.cie))
				map_at(&usable_cies, at);
		} else if (map_find(&usable_cies, entry.fde.CIE_pointer)) {
			struct cursor body = cursor_over(entry.fde.start,
							 entry.fde.end - entry.fde.start);
			uint64_t field = header.sh_addr + (body.at - (const uint8_t *)data->d_buf);

			vec_push(&eh_frame->entries,
				 (struct eh_frame_entry){ field + cursor_read(&body, int32_t),
							  header.sh_addr + at });
		}
	}
	vec_sort(&eh_frame->entries, compare_starts);
}

/*
 * How many rows start by the offset. A large table is seldom in the processor's cache, so this
 * loads the rows that the next two rounds may need while it waits for one.
 */
static size_t count_rows_up_to(const struct eh_frame *eh_frame, int64_t offset)
{
	const struct header_row *first = eh_frame->rows;
	size_t left = eh_frame->row_count;

	for (; left > 1; left -= left / 2) {
		for (size_t eighths = 1; eighths < 8; eighths++)
			__builtin_prefetch(first + left * eighths / 8);
		first += first[left / 2].start <= offset ? left / 2 : 0;
	}
	return first - eh_frame->rows + (left && first->start <= offset);
}

/* Finds the last entry that starts by the address. */
static bool find_nearest(struct eh_frame *eh_frame, uint64_t elf_vaddr,
			 struct eh_frame_entry *entry)
{
	if (eh_frame->rows) {
		uint64_t base = eh_frame->header_vaddr;
		size_t count = count_rows_up_to(eh_frame, (int64_t)(elf_vaddr - base));

		if (count)
			*entry = (struct eh_frame_entry){ base + eh_frame->rows[count - 1].start,
							  base + eh_frame->rows[count - 1].entry };
		return count;
	}
	if (!TAKE(eh_frame->scanned, true))
		scan_entries(eh_frame);

	const struct eh_frame_entry *found = last_starting_by(&eh_frame->entries, elf_vaddr);

	if (found)
		*entry = *found;
	return found;
}

bool eh_frame_find(struct eh_frame *eh_frame, uint64_t elf_vaddr, struct eh_frame_entry *entry)
{
	if (!find_nearest(eh_frame, elf_vaddr, entry))
		return false;

	/* After the entry's length and its CIE come the start and the size of its function. */
	uint64_t field = entry->entry_vaddr + 2 * sizeof(uint32_t);
	struct cursor body = elf_file_bytes_at(eh_frame->file, field);

	if (field + cursor_read(&body, int32_t) == entry->start) {
		entry->end = entry->start + cursor_read(&body, uint32_t);
		return elf_vaddr < entry->end;
	}

	/* They have a rare encoding, which libdw knows. */
	AUTO_FREE Dwarf_Frame *row = eh_frame_row(eh_frame, elf_vaddr);

	return row;
}

bool eh_frame_has_table(const struct eh_frame *eh_frame)
{
	return eh_frame->rows;
}

bool eh_frame_is_gap(struct eh_frame *eh_frame, uint64_t first, uint64_t last)
{
	struct eh_frame_entry entry;

	return !find_nearest(eh_frame, last, &entry) ||
	       (entry.start < first && !eh_frame_find(eh_frame, first, &entry));
}
