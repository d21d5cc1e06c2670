/* Looking a symbol up through the GNU hash tables of another process, as its loader would. */
#include "tracer/probe/exports.h"

#include <elf.h>
#include <link.h>
#include <xxhash.h>

#include "tracer/procfs/auxv.h"

#define MAX_PROGRAM_HEADERS 64
#define MAX_NOTE_BYTES 256
#define MAX_DYNAMIC_ENTRIES 256
#define MAX_CHAIN_LENGTH 256
#define MAX_LIBRARIES 64
#define MAX_NAME_BYTES 4096
#define MAX_CACHED_SYMBOLS 4096

static uint64_t hash_notes(const struct exports *exports, const Elf64_Phdr *header)
{
	char notes[MAX_NOTE_BYTES];
	size_t size = MIN(header->p_filesz, sizeof(notes));

	memory_copy(exports->memory, exports->program.bias + header->p_vaddr, notes, size);
	return XXH3_64bits_withSeed(notes, size, exports->identity);
}

struct exports exports_open(struct memory *memory, const struct text *auxv, struct map *cache)
{
	struct exports exports = { .memory = memory, .cache = cache };
	struct auxv entries = auxv_of_file(auxv);
	uint64_t address = auxv_value(entries, AT_PHDR), count = auxv_value(entries, AT_PHNUM);
	Elf64_Phdr headers[MAX_PROGRAM_HEADERS];

	if (!memory_require(memory, auxv_value(entries, AT_PHENT) == sizeof(*headers) &&
					    count <= MAX_PROGRAM_HEADERS))
		return exports;
	memory_copy(memory, address, headers, count * sizeof(*headers));
	exports.has_loader = auxv_value(entries, AT_BASE);
	exports.identity = XXH3_64bits(headers, count * sizeof(*headers));
	/* The ELF specification puts PT_PHDR before the others. */
	for (const Elf64_Phdr *header = headers; header < headers + count; header++)
		if (header->p_type == PT_PHDR)
			exports.program.bias = address - header->p_vaddr;
		else if (header->p_type == PT_DYNAMIC)
			exports.program.dynamic = exports.program.bias + header->p_vaddr;
		else if (header->p_type == PT_NOTE)
			exports.identity = hash_notes(&exports, header);
	return exports;
}

static uint64_t dynamic_value(struct memory *memory, struct loaded_object object, int64_t tag)
{
	for (size_t i = 0; object.dynamic && i < MAX_DYNAMIC_ENTRIES; i++) {
		Elf64_Dyn entry;

		memory_copy(memory, object.dynamic + i * sizeof(entry), &entry, sizeof(entry));
		if (entry.d_tag == tag || entry.d_tag == DT_NULL)
			return entry.d_un.d_val;
	}
	return 0;
}

/* glibc's loader adds the bias to these entries in place, and musl's does not. */
static uint64_t dynamic_address(struct memory *memory, struct loaded_object object, int64_t tag)
{
	uint64_t value = dynamic_value(memory, object, tag);

	return value && value < object.bias ? value + object.bias : value;
}

static uint32_t gnu_hash(const char *name)
{
	uint32_t hash = 5381;

	while (*name)
		hash = hash * 33 + (unsigned char)*name++;
	return hash;
}

/* The symbol's address in the file, or 0. */
static uint64_t search(struct memory *memory, struct loaded_object object, const char *name)
{
	uint64_t table = dynamic_address(memory, object, DT_GNU_HASH);
	uint64_t symbols = dynamic_address(memory, object, DT_SYMTAB);
	uint64_t strings = dynamic_address(memory, object, DT_STRTAB);
	AUTO_TEXT struct text found = {};
	uint32_t hash = gnu_hash(name);
	struct {
		uint32_t buckets, first_symbol, bloom_words, bloom_shift;
	} header = {};

	if (table)
		memory_copy(memory, table, &header, sizeof(header));
	if (!header.buckets)
		return 0;

	uint64_t buckets = table + sizeof(header) + header.bloom_words * sizeof(uint64_t);
	uint64_t hashes = buckets + header.buckets * sizeof(hash);
	uint64_t index = memory_integer(memory, buckets + hash % header.buckets * sizeof(hash), 4);

	for (size_t i = 0; index && i < MAX_CHAIN_LENGTH; i++, index++) {
		/* The lowest bit marks the end of the bucket. */
		uint32_t other = memory_integer(
			memory, hashes + (index - header.first_symbol) * sizeof(hash), 4);
		Elf64_Sym symbol;

		if ((other | 1) == (hash | 1)) {
			memory_copy(memory, symbols + index * sizeof(symbol), &symbol,
				    sizeof(symbol));
			memory_string(memory, strings + symbol.st_name, MAX_NAME_BYTES, &found);
			if (symbol.st_shndx != SHN_UNDEF && !strcmp(text_string(&found), name))
				return symbol.st_value;
		}
		if (other & 1)
			break;
	}
	return 0;
}

static uint64_t search_program(const struct exports *exports, const char *name)
{
	uint64_t key = XXH3_64bits_withSeed(name, strlen(name), exports->identity);
	const union map_value *cached = map_find(exports->cache, key);
	uint64_t value = cached ? (uint64_t)cached->number :
				  search(exports->memory, exports->program, name);

	if (exports->memory->failed)
		return 0;
	if (exports->cache->count >= MAX_CACHED_SYMBOLS)
		map_clear(exports->cache);
	map_at(exports->cache, key)->number = value;
	return value ? exports->program.bias + value : 0;
}

/* The loader lists what it has loaded for debuggers, starting with the program itself. */
static uint64_t search_libraries(const struct exports *exports, const char *name)
{
	struct memory *memory = exports->memory;
	uint64_t list = dynamic_value(memory, exports->program, DT_DEBUG);
	struct r_debug loaded = {};

	if (list)
		memory_copy(memory, list, &loaded, sizeof(loaded));

	uint64_t next = (uint64_t)loaded.r_map;

	for (size_t i = 0; next && i < MAX_LIBRARIES; i++) {
		struct link_map entry;

		memory_copy(memory, next, &entry, sizeof(entry));

		struct loaded_object library = { entry.l_addr, (uint64_t)entry.l_ld };
		uint64_t value = i ? search(memory, library, name) : 0;

		if (value)
			return library.bias + value;
		next = (uint64_t)entry.l_next;
	}
	if (exports->has_loader)
		memory_require(memory, loaded.r_map && loaded.r_state == RT_CONSISTENT);
	return 0;
}

uint64_t exports_find(const struct exports *exports, const char *name)
{
	return search_program(exports, name) ?: search_libraries(exports, name);
}
