/*
 * Opening a recording for output that is made to be shown. Unless --no-redact was given, every text
 * in it has its secrets masked already, so the code that writes the output need do nothing.
 */
#pragma once

#include "base/secrets/options.h"
#include "tree/scope.h"

/* As db_open and scope_open. */
struct error *redaction_open_db(const struct redaction *redaction, const char *path,
				struct db **out);
struct error *redaction_open_scope(const struct redaction *redaction, const char *path,
				   const struct filter *filter, unsigned parts, struct scope **out);
