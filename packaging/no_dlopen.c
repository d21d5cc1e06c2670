/*
 * Stands in for dlopen in the static programs. The real one works only where the C library on disk
 * is the one that they were linked with, and crashes elsewhere.
 */
#include <stddef.h>

void *__wrap_dlopen(const char *path, int flags);
const char *__wrap_dlerror(void);

void *__wrap_dlopen(const char *path __attribute__((unused)), int flags __attribute__((unused)))
{
	return NULL;
}

const char *__wrap_dlerror(void)
{
	return "a static program loads no libraries";
}
