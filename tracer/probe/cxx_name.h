/* From a C++ name as a compiler or a demangler prints it to the name that its author wrote. */
#pragma once

#include "base/text.h"

#define LAMBDA_NAME "{lambda}"
#define ANONYMOUS_NAMESPACE_NAME "(anonymous namespace)"

/* Whether this is a namespace in which a standard library hides its version, such as __cxx11. */
bool cxx_namespace_is_hidden(const char *name, size_t length);

/*
 * Replaces `out` by the name without template arguments, parameters, ABI tags and hidden
 * namespaces. Returns whether it had template arguments.
 */
bool cxx_plain_name(struct text *out, const char *name);
