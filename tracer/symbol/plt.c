/* A stub jumps through a slot, and the relocation of that slot names the function. */
#include "tracer/symbol/plt.h"

#include "tracer/symbol/aliases.h"
#include "tracer/symbol/demangle.h"
#include "tracer/unwind/arch.h"

static char *target_of(const struct elf_file *file, const struct symtab *symbols,
		       const GElf_Shdr *relocations, const GElf_Rela *relocation)
{
	Elf_Scn *table = elf_getscn(file->elf, relocations->sh_link);
	GElf_Shdr header;
	GElf_Sym symbol;

	/* An indirect function, such as strlen within libc, is given by its resolver's address. */
	if (!GELF_R_SYM(relocation->r_info)) {
		const struct symbol *resolver = symtab_find(symbols, relocation->r_addend);

		return resolver ? aliases_best_name(symbols, resolver) : NULL;
	}
	if (!gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;

	const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);

	return name && *name ? demangle(name) : NULL;
}

static char *slot_target(const struct elf_file *file, const struct symtab *symbols,
			 const char *section_name, uint64_t slot)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, section_name, &header), NULL);
	GElf_Rela relocation;

	for (int i = 0; gelf_getrela(data, i, &relocation); i++)
		if (relocation.r_offset == slot)
			return target_of(file, symbols, &header, &relocation);
	return NULL;
}

char *plt_name(const struct elf_file *file, const struct symtab *symbols, uint64_t elf_vaddr)
{
	const struct plt *plt = elf_file_plt(file, elf_vaddr);
	uint64_t start = elf_vaddr - (elf_vaddr - plt->elf_vaddr) % plt->stub_size;
	struct cursor code = elf_file_bytes_at(file, start);

	code.left = MIN(code.left, plt->stub_size);

	uint64_t slot = arch_plt_slot(code, start);
	AUTO_FREE char *target = slot_target(file, symbols, ".rela.plt", slot) ?:
					 slot_target(file, symbols, ".rela.dyn", slot);

	return target ? xasprintf("%s@plt", target) : xstrdup("[plt]");
}
