/* Parsing the options about secrets. */
#include "base/secrets/options.h"

enum { OPTION_REDACT = 0x3000, OPTION_NO_REDACT, OPTION_REDACT_PATTERN };

static struct error *choose(struct redaction *redaction, enum redaction_choice choice)
{
	if (redaction->choice && redaction->choice != choice)
		return error_usage("--no-redact cannot go with --redact or --redact-pattern");
	redaction->choice = choice;
	return NULL;
}

static struct error *add_pattern(struct redaction *redaction, const char *pattern)
{
	AUTO_SECRETS struct secrets *trial = secrets_create();

	if (redaction->pattern_count == MAX_SECRET_PATTERNS)
		return error_remedy(error_usage("--redact-pattern may be given at most %d times",
						MAX_SECRET_PATTERNS),
				    "join patterns with |");
	TRY(secrets_add_pattern(trial, pattern));
	redaction->patterns[redaction->pattern_count++] = pattern;
	return choose(redaction, REDACTION_ON);
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	if (key == OPTION_REDACT_PATTERN)
		program_check_option(state, add_pattern(state->input, value));
	else if (key == OPTION_REDACT)
		program_check_option(state, choose(state->input, REDACTION_ON));
	else if (key == OPTION_NO_REDACT)
		program_check_option(state, choose(state->input, REDACTION_OFF));
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option options[] = {
	{ "no-redact", OPTION_NO_REDACT, .doc = "leave secrets as they are" },
	{ "redact", OPTION_REDACT, .doc = "mask passwords, tokens and other secrets" },
	{ "redact-pattern", OPTION_REDACT_PATTERN, "REGEX",
	  .doc = "also mask what this matches; may be repeated" },
	{},
};

const struct argp redaction_argp = { options, parse_option };
const struct argp redaction_on_request_argp = { options + 1, parse_option };
const struct argp redaction_patterns_argp = { options + 2, parse_option };

struct secrets *redaction_secrets(const struct redaction *redaction)
{
	struct secrets *secrets = secrets_create();

	/* The parser has tried each of them. */
	for (size_t i = 0; i < redaction->pattern_count; i++)
		error_destroy(secrets_add_pattern(secrets, redaction->patterns[i]));
	secrets_add_environment(secrets, environ);
	return secrets;
}
