/* Naming the processor without /proc/cpuinfo, which older kernels take 10 ms to open. */
#include "tracer/run/cpu_model.h"

#ifdef __x86_64__

#include <cpuid.h>

#define FIRST_BRAND_LEAF 0x80000002

/* Hypervisors give many generations one brand, so the family and the model are added. */
void cpu_model_describe(struct text *out)
{
	unsigned int words[3 * 4 + 1] = {}, signature, unused;

	for (size_t leaf = 0; leaf < 3; leaf++) {
		unsigned int *part = &words[4 * leaf];

		if (!__get_cpuid(FIRST_BRAND_LEAF + leaf, &part[0], &part[1], &part[2], &part[3]))
			return;
	}
	if (!__get_cpuid(1, &signature, &unused, &unused, &unused))
		return;
	for (char *rest = (char *)words, *word; (word = strsep(&rest, " "));)
		if (*word)
			text_printf(out, "%s ", word);
	text_printf(out, "(family %u, model %u)", (signature >> 8 & 0xf) + (signature >> 20 & 0xff),
		    (signature >> 4 & 0xf) | (signature >> 12 & 0xf0));
}

#else

/* An Arm processor has no name, only a register that gives its maker and part. */
void cpu_model_describe(struct text *out)
{
	AUTO_TEXT struct text midr = {};

	if (!text_read_file(&midr, "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", 32))
		return;

	unsigned long long id = strtoull(text_string(&midr), NULL, 16);

	text_printf(out, "Arm implementer 0x%02llx, part 0x%03llx", id >> 24 & 0xff,
		    id >> 4 & 0xfff);
}

#endif
