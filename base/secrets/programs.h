/* Options and subcommands that take a secret, but whose names tell nothing without the program. */
#pragma once

#include "base/secrets/scan.h"

struct program_option {
	const char *rest; /* what follows the option's name; NULL if there is no such option */
	bool apart; /* the value is the next word, and not `rest` */
	char after_user; /* if set, the value is a user, this byte and the password */
};

/* Looks up the word that starts at `name`, by what stands before it in the same command. */
struct program_option program_option_at(const struct scan *scan, const char *name, const char *end);

/* Whether a pipe follows, to a command that reads a password from it. */
bool is_piped_as_password(const char *after_value);
