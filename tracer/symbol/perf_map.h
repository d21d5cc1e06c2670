/* The names that a JIT compiler gives its code, in the file /tmp/perf-PID.map. */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "base/text.h"

struct jit_symbol {
	uint64_t start, size;
	uint32_t name; /* an offset in `names` */
	uint32_t frame_id; /* for the caller to cache its own number in; 0 at first */
};

#define NO_LINK UINT32_MAX

/* Says that a symbol lies on a page of memory. */
struct page_link {
	uint32_t symbol; /* an index in `symbols` */
	uint32_t older; /* the index of the link of the page's symbol before, or NO_LINK */
};

/* A zeroed one is empty. */
struct perf_map {
	VEC(struct jit_symbol) symbols;
	struct text names;
	struct map pages; /* page -> the index of its newest link */
	VEC(struct page_link) links;
	struct text partial_line;
};

void perf_map_deinit(struct perf_map *map);

/* Takes the next bytes of the file, which may end within a line. Bad lines are skipped. */
void perf_map_feed(struct perf_map *map, const char *bytes, size_t size);

/* Returns the last symbol that covered the address, valid until more is fed; or NULL. */
struct jit_symbol *perf_map_find(const struct perf_map *map, uint64_t address);

static inline const char *perf_map_name(const struct perf_map *map, const struct jit_symbol *symbol)
{
	return map->names.items + symbol->name;
}
