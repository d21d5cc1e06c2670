/* Reading the lists of inputs that compilers and Cargo's build scripts write. */
#pragma once

#include "base/macros.h"

/* `path` is as written, so it may be relative. It lasts until the call returns. */
typedef void path_visitor(void *context, const char *path);

/* Visits the prerequisites of each rule in a dependency file, as `gcc -MD` and rustc write them. */
void depfile_visit(const char *text, size_t size, path_visitor *visit, void *context);

/* Visits each path that a build script's output names with rerun-if-changed. Returns how many. */
size_t build_script_output_visit(const char *text, size_t size, path_visitor *visit, void *context);
