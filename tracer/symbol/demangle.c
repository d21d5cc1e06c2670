/* Demangling with libiberty, within bounds. */
#include "tracer/symbol/demangle.h"

#include <ctype.h>
#include <setjmp.h>

#include "base/text.h"

/* Keeps out the rest of libiberty, which has its own xmemdup and ARRAY_SIZE. */
#define LIBIBERTY_H
#if __has_include(<libiberty/demangle.h>) /* Debian; others have no such folder */
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>
#else
#include <ansidecl.h>
#include <demangle.h>
#endif

/* Back references let a short symbol stand for gigabytes. Longer names are cut. */
#define MAX_NAME_BYTES 4096
#define CUT_MARK "..."

/* What marks a piece or a specialised copy of a function. A number may follow. */
static const char *const clone_suffixes[] = { ".cold",	    ".part",	 ".isra",
					      ".constprop", ".lto_priv", ".localalias",
					      ".llvm",	    ".__uniq",	 ".specialized" };

struct output {
	struct text text;
	jmp_buf full;
};

static void collect(const char *piece, size_t size, void *context)
{
	struct output *output = context;

	text_append(&output->text, piece, size);
	if (output->text.count > MAX_NAME_BYTES)
		longjmp(output->full, 1);
}

/* Rust goes first, since its older mangling is valid C++ too. */
static bool run_demanglers(const char *symbol, struct output *output)
{
	if (setjmp(output->full))
		return true;
	if (rust_demangle_callback(symbol, DMGL_NO_OPTS, collect, output))
		return true;
	text_truncate(&output->text, 0);
	return cplus_demangle_v3_callback(symbol, DMGL_NO_OPTS, collect, output);
}

static void drop_suffixes(char *name)
{
	name[strcspn(name, "@")] = '\0';
	for (char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
		for (size_t i = 0; i < ARRAY_SIZE(clone_suffixes); i++) {
			size_t length = strlen(clone_suffixes[i]);

			if (dot > name && !strncmp(dot, clone_suffixes[i], length) &&
			    (!dot[length] ||
			     (dot[length] == '.' && isdigit(dot[length + 1] & 0xff)))) {
				*dot = '\0';
				return;
			}
		}
}

char *demangle(const char *symbol)
{
	/* glibc calls its own functions by such aliases. */
	AUTO_FREE char *name = xstrdup(symbol + (starts_with(symbol, "__GI_") ? 5 : 0));
	struct output output = {};

	drop_suffixes(name);
	if (name[0] != '_' || !run_demanglers(name, &output)) {
		text_truncate(&output.text, 0);
		text_add(&output.text, *name ? name : symbol);
	}
	if (output.text.count > MAX_NAME_BYTES) {
		text_truncate(&output.text, MAX_NAME_BYTES - strlen(CUT_MARK));
		text_add(&output.text, CUT_MARK);
	}
	return text_take(&output.text);
}
