/* The directories and suffixes of headers. */
#include "toolchain/headers.h"

#include "base/path.h"
#include "base/text.h"

#define INCLUDE_DIRECTORY "/include/"
#define TARGET_MARK "-linux-"

static const char *const compiler_directories[] = { "/include/c++/", "/sysroot/usr/include/",
						    "/lib/gcc/", "/lib/clang/" };
static const char *const precompiled_suffixes[] = { ".gch", ".pch" };

bool header_is_of_compiler(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(compiler_directories); i++)
		if (strstr(path, compiler_directories[i]))
			return true;
	return false;
}

const char *header_included_name(const char *path)
{
	const char *name = NULL;

	for (const char *at = path; (at = strstr(at, INCLUDE_DIRECTORY)); at++)
		name = at + strlen(INCLUDE_DIRECTORY);
	/* Compilers also search the directory of their target, and c++/RELEASE. */
	for (const char *slash; name && (slash = strchr(name, '/')); name = slash + 1) {
		if (starts_with(name, "c++/") && strchr(slash + 1, '/'))
			slash = strchr(slash + 1, '/');
		else if (!memmem(name, slash - name, TARGET_MARK, strlen(TARGET_MARK)))
			break;
	}
	return name;
}

size_t header_precompiled_length(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(precompiled_suffixes); i++)
		if (ends_with(path, precompiled_suffixes[i]))
			return strlen(path_base(path)) - strlen(precompiled_suffixes[i]);
	return 0;
}

bool header_is_implicit(const char *path)
{
	return !strcmp(path_base(path), "stdc-predef.h");
}

bool flag_must_match_precompiled(const char *option)
{
	static const char *const free_prefixes[] = {
		"-D", "-U", "-I", "-isystem",	   "-iquote",  "-W",
		"-M", "-l", "-L", "-frandom-seed", "-dumpbase"
	};

	for (size_t i = 0; i < ARRAY_SIZE(free_prefixes); i++)
		if (starts_with(option, free_prefixes[i]))
			return false;
	return true;
}

bool flag_only_preprocesses(const char *option)
{
	return !strcmp(option, "-E") || !strcmp(option, "-M") || !strcmp(option, "-MM");
}
