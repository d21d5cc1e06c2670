/* --redact, --no-redact and --redact-pattern, for every program that takes them. */
#pragma once

#include "base/program.h"
#include "base/secrets/secrets.h"

enum redaction_choice { REDACTION_DEFAULT, REDACTION_ON, REDACTION_OFF };

/* A zeroed one has no option given. */
struct redaction {
	enum redaction_choice choice; /* a pattern turns it on */
	const char *patterns[MAX_SECRET_PATTERNS];
	size_t pattern_count;
};

/*
 * Children for a command's parser, whose input is a struct redaction. They are for output that is
 * masked by default, for output that is exact by default, and for output that is always masked.
 */
extern const struct argp redaction_argp, redaction_on_request_argp, redaction_patterns_argp;

/* What to look for: the patterns, and the secrets of this program's own environment. */
struct secrets *redaction_secrets(const struct redaction *redaction);
