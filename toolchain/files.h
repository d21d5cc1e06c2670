/* What the name of a file says about its part in a build. */
#pragma once

#include "base/macros.h"

/* After the file of a Meson target, the directory of its objects. */
#define MESON_PRIVATE_SUFFIX ".p/"

bool file_is_header(const char *path);

/* An object file or a library. */
bool file_is_object(const char *path);

/* A library or start-up file, which a link takes beside its real inputs. */
bool file_is_link_support(const char *path);

/* Part of the system or of an installed toolchain, rather than of the project. */
bool file_is_system(const char *path);

/* Build tools read it to learn what the last build did, or share it by design. */
bool file_is_bookkeeping(const char *path);

/* Others may read it before its writer has ended, as Cargo lets them read a crate's metadata. */
bool file_is_early_output(const char *path);

/* Under /dev, /proc or /sys: its name stands for different contents each time. */
bool file_is_device(const char *path);

/*
 * Whether a file or directory belongs to a configure check: a test compile by Autoconf, CMake,
 * Meson or the like. `path` may be NULL.
 */
bool file_is_configure_check(const char *path);

/* The same for a command line in one string, which may also run or delete the check's files. */
bool command_is_configure_check(const char *text);

/*
 * Meson lists a library's symbols in LIBRARY.p/NAME.symbols, and has the library's users depend on
 * that list. For such a path, returns the length of LIBRARY; otherwise 0.
 */
size_t file_summarized_length(const char *path);

/* Another name under which a build uses a tool's output, or NULL. The caller frees it. */
char *file_alias(const char *output);
