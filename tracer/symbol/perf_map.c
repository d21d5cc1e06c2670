/* Parsing lines of "START SIZE NAME". Code is replaced in place, so the latest line wins. */
#include "tracer/symbol/perf_map.h"

#include <ctype.h>

#include "base/units.h"

#define PAGE_BITS 12
#define MAX_LINE_BYTES 4096
#define MIN_ADDRESS_DIGITS 8
#define LAMBDA_MARK "$$Lambda"
#define MAX_SYMBOL_BYTES (16 * MIB)
/* A map that grows past these forgets what it had, since the newest code is what runs. */
#define MAX_LINKS 524288
#define MAX_NAME_BYTES (24 * MIB)

static void forget_symbols(struct perf_map *map)
{
	vec_deinit(&map->symbols);
	vec_deinit(&map->names);
	vec_deinit(&map->links);
	map_deinit(&map->pages);
}

void perf_map_deinit(struct perf_map *map)
{
	forget_symbols(map);
	vec_deinit(&map->partial_line);
}

/* Reads a number, with or without "0x", and the blanks after it. */
static bool read_hex(char **at, uint64_t *value)
{
	if (!isxdigit((unsigned char)**at))
		return false;
	*value = strtoull(*at, at, 16);

	size_t blanks = strspn(*at, " \t");

	*at += blanks;
	return blanks;
}

static uint32_t newest_link(const struct perf_map *map, uint64_t page)
{
	const union map_value *index = map_find(&map->pages, page);

	return index ? index->number : NO_LINK;
}

static void remove_bytes(char *start, size_t count)
{
	memmove(start, start + count, strlen(start + count) + 1);
}

/*
 * What differs from run to run would keep the runs from being compared. The JVM names a class that
 * it makes after its address, and a lambda's after a counter too: "Shop$$Lambda$14/0x00007f3c".
 */
static void remove_addresses(char *name)
{
	for (char *at = name; (at = strstr(at, "0x"));) {
		size_t digits = strspn(at + 2, "0123456789abcdefABCDEF");

		if (digits < MIN_ADDRESS_DIGITS || at <= name + 1 || !strchr("/+.@ ", at[-1]))
			at += 2;
		else
			remove_bytes(--at, 3 + digits);
	}
	for (char *at = name; (at = strstr(at, LAMBDA_MARK "$"));) {
		at += strlen(LAMBDA_MARK);
		remove_bytes(at, strspn(at, "$/0123456789"));
	}
}

static void add_line(struct perf_map *map, char *line)
{
	struct jit_symbol symbol = {};

	line[strcspn(line, "\r")] = '\0';
	if (!read_hex(&line, &symbol.start) || !read_hex(&line, &symbol.size) || !*line ||
	    symbol.size > MAX_SYMBOL_BYTES || symbol.start + symbol.size <= symbol.start)
		return;
	if (map->links.count > MAX_LINKS || map->names.count > MAX_NAME_BYTES)
		forget_symbols(map);
	remove_addresses(line);
	symbol.name = map->names.count;
	text_append(&map->names, line, strlen(line) + 1);
	for (uint64_t page = symbol.start >> PAGE_BITS;
	     page <= (symbol.start + symbol.size - 1) >> PAGE_BITS; page++) {
		struct page_link link = { map->symbols.count, newest_link(map, page) };

		map_at(&map->pages, page)->number = map->links.count;
		vec_push(&map->links, link);
	}
	vec_push(&map->symbols, symbol);
}

void perf_map_feed(struct perf_map *map, const char *bytes, size_t size)
{
	struct text *line = &map->partial_line;

	while (size) {
		const char *newline = memchr(bytes, '\n', size);
		size_t length = newline ? (size_t)(newline - bytes) : size;

		text_append(line, bytes, MIN(length, MAX_LINE_BYTES - line->count));
		if (!newline)
			return;
		if (line->count)
			add_line(map, line->items);
		text_truncate(line, 0);
		bytes += length + 1;
		size -= length + 1;
	}
}

struct jit_symbol *perf_map_find(const struct perf_map *map, uint64_t address)
{
	for (uint32_t at = newest_link(map, address >> PAGE_BITS); at != NO_LINK;
	     at = map->links.items[at].older) {
		struct jit_symbol *symbol = &map->symbols.items[map->links.items[at].symbol];

		if (address - symbol->start < symbol->size)
			return symbol;
	}
	return NULL;
}
