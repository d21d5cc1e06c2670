/* The table of GCC's releases. scripts/gcc-layout prints a row from a release's own headers. */
#include "tracer/probe/gcc/layout.h"

static const struct gcc_layout layouts[] = {
#include "tracer/probe/gcc/layouts.inc"
};

const struct gcc_layout *gcc_layout_find(long release)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		if (layouts[i].release == release)
			return &layouts[i];
	return NULL;
}

int gcc_oldest_release(void)
{
	return layouts[0].release;
}

int gcc_newest_release(void)
{
	return layouts[ARRAY_SIZE(layouts) - 1].release;
}
