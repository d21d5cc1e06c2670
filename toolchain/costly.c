/* Recognising debug information, link-time optimization and GNU ld. */
#include "toolchain/costly.h"

#include "base/escape.h"
#include "base/path.h"
#include "toolchain/table.h"

#define FULL_DEBUG_OPTIONS "-g -g2 -g3 -ggdb -ggdb2 -ggdb3 -gdwarf -gdwarf-4 -gdwarf-5"
#define LESSER_DEBUG_OPTIONS "-g0 -g1 -ggdb0 -ggdb1 -gline-tables-only"

bool command_asks_debug_information(const char *argv_raw, size_t size)
{
	bool asks = false;

	argv_for_each(argument, argv_raw, size)
		if (starts_with(argument, "-g"))
			asks = words_include(FULL_DEBUG_OPTIONS, argument) ||
			       (asks && !words_include(LESSER_DEBUG_OPTIONS, argument));
	return asks;
}

/* A plain `ld` that is no link to another linker is GNU's. */
bool program_is_gnu_ld(const char *exe)
{
	const char *name = path_base(exe ?: "");

	return !strcmp(name, "ld") || ends_with(name, "-ld") || ends_with(name, "ld.bfd");
}

bool program_optimizes_at_link_time(const char *exe)
{
	return !strcmp(path_base(exe ?: ""), "lto1");
}
