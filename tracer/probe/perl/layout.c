/* The table of Perl's releases. scripts/perl-layout prints a row from a release's own headers. */
#include "tracer/probe/perl/layout.h"

static const struct perl_layout layouts[] = {
#include "tracer/probe/perl/layouts.inc"
};

const struct perl_layout *perl_layout_find(int minor)
{
	const struct perl_layout *layout = &layouts[ARRAY_SIZE(layouts) - 1];

	if (minor % 2 || minor < perl_oldest_minor() || minor > perl_newest_minor())
		return NULL;
	while (layout->minor > minor)
		layout--;
	return layout;
}

int perl_oldest_minor(void)
{
	return layouts[0].minor;
}

int perl_newest_minor(void)
{
	return layouts[ARRAY_SIZE(layouts) - 1].minor;
}
