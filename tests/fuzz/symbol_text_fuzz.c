/* A perf map, fed in two pieces, and the same bytes as kallsyms and as a symbol. */
#include <assert.h>

#include "tracer/symbol/demangle.h"
#include "tracer/symbol/kallsyms.h"
#include "tracer/symbol/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_as_perf_map(const char *text, size_t size)
{
	AUTO(perf_map_deinit) struct perf_map map = {};

	perf_map_feed(&map, text, size / 2);
	perf_map_feed(&map, text + size / 2, size - size / 2);
	vec_for_each(symbol, &map.symbols)
		assert(*perf_map_name(&map, perf_map_find(&map, symbol->start + symbol->size - 1)));
}

static void read_as_kallsyms(char *text, size_t size)
{
	AUTO(kallsyms_deinit) struct kallsyms kallsyms = {};
	AUTO_FCLOSE FILE *file = must_allocate(fmemopen(text, size + 1, "r"));

	kallsyms_read(&kallsyms, file);
	vec_for_each(symbol, &kallsyms.symbols)
		assert(strlen(kallsyms_find(&kallsyms, symbol->start).function ?: "") < size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xmemdup(data, size);

	read_as_perf_map(text, size);
	read_as_kallsyms(text, size);
	free(demangle(text));
	return 0;
}
