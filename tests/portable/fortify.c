/* The three functions of glibc that conda-forge's build of argp-standalone calls and musl lacks. */
#include <stdarg.h>
#include <stdio.h>

int checked_vfprintf(FILE *out, int level, const char *format,
		     va_list args) __asm__("__vfprintf_chk");
int checked_fprintf(FILE *out, int level, const char *format, ...) __asm__("__fprintf_chk");
int checked_vsnprintf(char *out, size_t limit, int level, size_t size, const char *format,
		      va_list args) __asm__("__vsnprintf_chk");

__attribute__((format(printf, 3, 0))) int checked_vfprintf(FILE *out, int level, const char *format,
							   va_list args)
{
	(void)level;
	return vfprintf(out, format, args);
}

__attribute__((format(printf, 3, 4))) int checked_fprintf(FILE *out, int level, const char *format,
							  ...)
{
	va_list args;

	va_start(args, format);
	int written = checked_vfprintf(out, level, format, args);
	va_end(args);
	return written;
}

__attribute__((format(printf, 5, 0))) int checked_vsnprintf(char *out, size_t limit, int level,
							    size_t size, const char *format,
							    va_list args)
{
	(void)level;
	return vsnprintf(out, limit < size ? limit : size, format, args);
}
