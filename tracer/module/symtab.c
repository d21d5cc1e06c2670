/* Indexing symbol tables in time that is linear in their size, and without reading their names. */
#include "tracer/module/symtab.h"

#include "base/search.h"

#define MAX_SYMBOL_BYTES ((1u << 29) - 1)
#define SYMBOLS_PER_BUCKET 4
#define MAX_INSERTION_SORT 32

struct reader {
	const struct elf_file *file;
	Elf_Data *symbols;
	struct cursor strings;
	bool is_dynsym;
	unsigned int source;
};

static bool reader_open(struct reader *reader, const struct symbol_source *source)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	do {
		if (!source->file || !elf_file_next_section(source->file, &section, &header))
			return false;
	} while (header.sh_type != source->section_type || header.sh_flags & SHF_COMPRESSED);

	const Elf_Data *strings = elf_rawdata(elf_getscn(source->file->elf, header.sh_link), NULL);
	const char *end = strings && strings->d_buf ? memrchr(strings->d_buf, 0, strings->d_size) :
						      NULL;

	reader->file = source->file;
	reader->symbols = elf_getdata(section, NULL);
	reader->is_dynsym = source->section_type == SHT_DYNSYM;
	if (end)
		reader->strings = cursor_over(strings->d_buf, end - (const char *)strings->d_buf);
	return end && reader->symbols && reader->symbols->d_buf;
}

/* The call to libelf would be half the cost of the loop, so it is made for 32-bit files only. */
static const GElf_Sym *reader_entry(const struct reader *reader, int index, GElf_Sym *converted)
{
	const Elf_Data *data = reader->symbols;

	if (reader->file->header.e_ident[EI_CLASS] != ELFCLASS64)
		return gelf_getsym(reader->symbols, index, converted);
	return (size_t)index < data->d_size / sizeof(Elf64_Sym) ? (Elf64_Sym *)data->d_buf + index :
								  NULL;
}

/* Assembly may leave a label without a type or a size. It then reaches to the end of its section.
 */
static uint64_t size_of_label(const struct reader *reader, const GElf_Sym *entry)
{
	GElf_Shdr header;

	/* In .dynsym the next symbol may be many functions away. */
	if (reader->is_dynsym ||
	    !gelf_getshdr(elf_getscn(reader->file->elf, entry->st_shndx), &header) ||
	    !(header.sh_flags & SHF_EXECINSTR) || entry->st_value - header.sh_addr > header.sh_size)
		return 0;
	return header.sh_addr + header.sh_size - entry->st_value;
}

static bool may_be_code(const struct reader *reader, const GElf_Sym *entry)
{
	int type = GELF_ST_TYPE(entry->st_info);

	if (entry->st_shndx == SHN_UNDEF || !entry->st_name ||
	    entry->st_name >= reader->strings.left)
		return false;
	/* On ARM, "$x" and "$d" mark where code and data start. */
	return type == STT_FUNC || type == STT_GNU_IFUNC ||
	       (type == STT_NOTYPE && reader->strings.at[entry->st_name] != '$');
}

static void add_symbols(struct symtab *table, const struct reader *reader)
{
	const GElf_Sym *entry;
	GElf_Sym converted;

	table->strings[reader->source] = (const char *)reader->strings.at;
	vec_reserve(&table->symbols,
		    table->symbols.count + reader->symbols->d_size / sizeof(Elf64_Sym));
	for (int i = 1; (entry = reader_entry(reader, i, &converted)); i++) {
		uint64_t size = may_be_code(reader, entry) ?
					entry->st_size ?: size_of_label(reader, entry) :
					0;

		if (size)
			vec_push(&table->symbols,
				 (struct symbol){
					 .start = entry->st_value,
					 .name_offset = entry->st_name,
					 .size = MIN(size, MAX_SYMBOL_BYTES),
					 .sized = entry->st_size != 0,
					 .local = GELF_ST_BIND(entry->st_info) == STB_LOCAL,
					 .source = reader->source,
				 });
	}
}

static size_t bucket_of(const struct symtab *table, uint64_t elf_vaddr)
{
	return (elf_vaddr - table->first_address) >> table->bucket_bits;
}

static void choose_buckets(struct symtab *table)
{
	uint64_t last_address = 0;

	table->first_address = UINT64_MAX;
	vec_for_each(symbol, &table->symbols) {
		table->first_address = MIN(table->first_address, symbol->start);
		last_address = MAX(last_address, symbol->start);
	}
	while (bucket_of(table, last_address) > table->symbols.count / SYMBOLS_PER_BUCKET + 1)
		table->bucket_bits++;
	vec_resize(&table->buckets, bucket_of(table, last_address) + 2);
}

/* Gives each bucket the index at which its symbols start, or will once they are in order. */
static void count_buckets(struct symtab *table)
{
	uint32_t *buckets = table->buckets.items;

	memset(buckets, 0, table->buckets.count * sizeof(*buckets));
	vec_for_each(symbol, &table->symbols)
		buckets[bucket_of(table, symbol->start) + 1]++;
	for (size_t i = 1; i < table->buckets.count; i++)
		buckets[i] += buckets[i - 1];
}

static int compare_symbols(const void *first, const void *second)
{
	const struct symbol *a = first, *b = second;

	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return a->sized != b->sized ? COMPARE(b->sized, a->sized) : COMPARE(b->size, a->size);
}

static void sort_bucket(struct symbol *symbols, size_t count)
{
	if (count > MAX_INSERTION_SORT) {
		qsort(symbols, count, sizeof(*symbols), compare_symbols);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		struct symbol moved = symbols[i];
		size_t at = i;

		for (; at && compare_symbols(&moved, &symbols[at - 1]) < 0; at--)
			symbols[at] = symbols[at - 1];
		symbols[at] = moved;
	}
}

/* In place, since the page faults of a second array would cost more than the sort. */
static void sort_symbols(struct symtab *table)
{
	const uint32_t *starts = table->buckets.items;
	AUTO_FREE uint32_t *next = xmemdup(starts, table->buckets.count * sizeof(*starts));
	struct symbol *symbols = table->symbols.items;

	for (size_t bucket = 0; bucket + 1 < table->buckets.count; bucket++) {
		while (next[bucket] < starts[bucket + 1]) {
			struct symbol moved = symbols[next[bucket]];

			for (size_t home; (home = bucket_of(table, moved.start)) != bucket;) {
				struct symbol *place = &symbols[next[home]++];

				moved = TAKE(*place, moved);
			}
			symbols[next[bucket]++] = moved;
		}
		sort_bucket(symbols + starts[bucket], starts[bucket + 1] - starts[bucket]);
	}
}

static bool is_inside(const struct symbol *symbol, const struct symbol *function)
{
	uint64_t offset = symbol->start - function->start;

	return function->sized && offset && offset < function->size &&
	       (!symbol->sized || offset + symbol->size < function->size);
}

static void drop_labels_inside_functions(struct symtab *table)
{
	struct symbol *symbols = table->symbols.items;
	const struct symbol *function = symbols;
	size_t kept = 0;

	vec_for_each(symbol, &table->symbols) {
		if (is_inside(symbol, function))
			continue;
		if (symbol->start != function->start)
			function = &symbols[kept];
		symbols[kept++] = *symbol;
	}
	table->symbols.count = kept;
}

bool symtab_load(struct symtab *table, const struct symbol_source *sources, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct reader reader = { .source = i };

		if (reader_open(&reader, &sources[i]))
			add_symbols(table, &reader);
	}
	if (!table->symbols.count)
		return false;
	choose_buckets(table);
	count_buckets(table);
	sort_symbols(table);
	drop_labels_inside_functions(table);
	count_buckets(table);
	return true;
}

void symtab_deinit(struct symtab *table)
{
	vec_deinit(&table->symbols);
	vec_deinit(&table->buckets);
	*table = (struct symtab){};
}

const struct symbol *symtab_find(const struct symtab *table, uint64_t elf_vaddr)
{
	if (!table->symbols.count || elf_vaddr < table->first_address)
		return NULL;

	const struct symbol *symbols = table->symbols.items;
	const uint32_t *bucket =
		&table->buckets.items[MIN(bucket_of(table, elf_vaddr), table->buckets.count - 2)];
	const struct symbol *symbol =
		&symbols[bucket[0] +
			 count_up_to(symbols + bucket[0], bucket[1] - bucket[0], start, elf_vaddr) -
			 1];

	while (symbol > symbols && symbol[-1].start == symbol->start)
		symbol--;
	return elf_vaddr - symbol->start < symbol->size ? symbol : NULL;
}

size_t symtab_count_aliases(const struct symtab *table, const struct symbol *first)
{
	const struct symbol *end = table->symbols.items + table->symbols.count, *next = first;

	while (next < end && next->start == first->start)
		next++;
	return next - first;
}
