/* The suffixes and directories that tell kinds of files apart. */
#include "toolchain/files.h"

#include <fnmatch.h>

#include "base/path.h"
#include "base/text.h"
#include "toolchain/table.h"

#define HEADER_SUFFIXES ".h .hh .hpp .hxx .h++ .H .inc .inl .ipp .tcc .def .cuh"
#define OBJECT_SUFFIXES ".o .lo .obj .a .so .rlib"
#define BOOKKEEPING_SUFFIXES ".d .cmd .log .lock .cargo-lock"
#define RUSTC_BUILD_SCRIPT "build_script_"
#define EARLY_OUTPUT_SUFFIXES ".rmeta"

static const char *const link_support_patterns[] = { "*.a", "*.so", "*.so.*", "crt*.o", "?crt1.o" };

static const char *const system_prefixes[] = {
	"/bin/",
	"/etc/",
	"/lib",
	"/nix/store/",
	"/run/",
	"/sbin/",
	"/var/lib/",
	"/usr/bin/",
	"/usr/include/",
	"/usr/lib",
	"/usr/sbin/",
	"/usr/share/",
	"/usr/local/bin/",
	"/usr/local/include/",
	"/usr/local/lib",
};

static const char *const toolchain_directories[] = { "/.rustup/", "/.cargo/bin/" };

static const char *const configure_check_marks[] = {
	"/conftest.", /* Autoconf */
	"/CMakeTmp", /* CMake */
	"/CMakeScratch/",
	"/CMakeFiles/_CMakeLTOTest-",
	"/CMakeFiles/FortranCInterface",
	"CompilerId.",
	"/CompilerIdC",
	"/CompilerIdFortran",
	"/meson-private", /* Meson */
	"/.conf_check_", /* Waf */
	"/.sconf_temp/", /* SCons */
	"/ffconf.", /* FFmpeg */
	"/config-temp/", /* QEMU */
	"/objs/autotest", /* nginx */
	"/out/flag_check", /* Rust's cc crate */
	"detect_compiler_family.c",
};

static bool contains_any(const char *text, const char *const *parts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strstr(text, parts[i]))
			return true;
	return false;
}

bool file_is_header(const char *path)
{
	if (!strchr(path_base(path), '.'))
		return strstr(path, "/include/");
	return words_include_suffix(HEADER_SUFFIXES, path);
}

bool file_is_object(const char *path)
{
	return words_include_suffix(OBJECT_SUFFIXES, path);
}

bool file_is_link_support(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(link_support_patterns); i++)
		if (!fnmatch(link_support_patterns[i], path_base(path), 0))
			return true;
	return false;
}

bool file_is_system(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(system_prefixes); i++)
		if (starts_with(path, system_prefixes[i]))
			return true;
	return contains_any(path, toolchain_directories, ARRAY_SIZE(toolchain_directories));
}

bool file_is_bookkeeping(const char *path)
{
	return words_include_suffix(BOOKKEEPING_SUFFIXES, path);
}

bool file_is_early_output(const char *path)
{
	return words_include_suffix(EARLY_OUTPUT_SUFFIXES, path);
}

bool file_is_device(const char *path)
{
	return (starts_with(path, "/dev/") && !starts_with(path, "/dev/shm/")) ||
	       starts_with(path, "/proc/") || starts_with(path, "/sys/");
}

bool file_is_configure_check(const char *path)
{
	return path && contains_any(path, configure_check_marks, ARRAY_SIZE(configure_check_marks));
}

bool command_is_configure_check(const char *text)
{
	return strstr(text, "conftest") || file_is_configure_check(text);
}

size_t file_summarized_length(const char *path)
{
	size_t directory = path_base(path) - path, suffix = strlen(MESON_PRIVATE_SUFFIX);

	if (!ends_with(path, ".symbols") || directory <= suffix ||
	    !starts_with(path + directory - suffix, MESON_PRIVATE_SUFFIX))
		return 0;
	return directory - suffix;
}

/* Cargo uses what rustc made under two more names. */
char *file_alias(const char *output)
{
	const char *name = path_base(output);

	if (ends_with(name, ".rlib"))
		return xasprintf("%.*s.rmeta", (int)(strlen(output) - strlen(".rlib")), output);
	if (!starts_with(name, RUSTC_BUILD_SCRIPT))
		return NULL;

	const char *stem = name + strlen(RUSTC_BUILD_SCRIPT);

	return xasprintf("%.*s" BUILD_SCRIPT "%.*s", (int)(name - output), output,
			 (int)strcspn(stem, "-"), stem);
}
