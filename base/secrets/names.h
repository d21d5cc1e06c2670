/* Whether the name of an option, a variable or a header says that its value is a secret. */
#pragma once

#include "base/macros.h"

enum telling {
	TELLS_NOTHING,
	TELLS_PERHAPS, /* as --key does, which also names sort's column */
	TELLS_SECRET,
};

enum name_use {
	NAME_JOINED, /* to its value, by = or : */
	NAME_IN_QUERY, /* of a URL */
	NAME_APART, /* the next word is its value, if it takes one at all */
};

enum telling name_tells(const char *name, size_t length, enum name_use use);

/* Whether a value under such a name may be a secret, unlike a switch, a small number or a path. */
bool value_may_be_secret(const char *value, size_t length, enum telling telling);
