/*
 * Finding secrets in text and in lists of arguments, and masking them. docs/secrets.md says what
 * counts as one. Time grows with the length of the text, but for the user's own patterns.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Stands in for each secret. It needs no quotes in a shell, in JSON or in a URL. */
#define SECRET_MASK "REDACTED"

#define MAX_SECRET_PATTERNS 64

/* The values and patterns to look for, besides what gives itself away. For one thread at a time. */
struct secrets;

struct secrets *secrets_create(void);
void secrets_destroy(struct secrets *secrets);
DEFINE_AUTO_PTR(struct secrets, secrets_destroy)
#define AUTO_SECRETS AUTO_PTR(secrets_destroy)

/* The value of --redact-pattern. The error is one of usage. */
struct error *secrets_add_pattern(struct secrets *secrets, const char *pattern);

/* From now on the value is masked wherever it stands, unless it is only a few bytes long. */
void secrets_add_value(struct secrets *secrets, const char *value, size_t size);

/* Adds the secrets of an environment, given as a list of NAME=VALUE that ends with NULL. */
void secrets_add_environment(struct secrets *secrets, char *const *environment);

/* All values that have been added or learnt, in that order. Each is a string. */
size_t secrets_value_count(const struct secrets *secrets);
const char *secrets_value(const struct secrets *secrets, size_t index);

/*
 * Each replaces `out` by a copy with the secrets masked, or returns false if there are none. It
 * also learns them, so that a value which was named here is later masked where it stands alone.
 * `argv_raw` is as for escape_shell_command, and the copy has as many arguments.
 */
bool secrets_mask_text(struct secrets *secrets, const char *string, struct text *out);
bool secrets_mask_arguments(struct secrets *secrets, const char *argv_raw, size_t size,
			    struct text *out);

/* As secrets_mask_text, for a value that is kept apart from its name. */
bool secrets_mask_value(struct secrets *secrets, const char *name, const char *value,
			struct text *out);
