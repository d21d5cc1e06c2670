/* A name is split into words, as in API_TOKEN, --api-token and apiToken, and those are looked up.
 */
#include "base/secrets/names.h"

#include <strings.h>

#include "base/secrets/scan.h"

#define MAX_NAME_WORDS 16
#define ENDING_BYTES 5 /* the length of the shortest of secret_words */
#define MAX_SMALL_NUMBER_DIGITS 3
#define MIN_DOUBTFUL_VALUE_BYTES 6
#define MAX_TOP_DIRECTORY_BYTES 12

/* Each list has a space before and after every word. These may also end a word: PGPASSWORD. */
static const char secret_words[] =
	" password passwd passphrase secret token credential credentials apikey accesskey"
	" secretkey privatekey authkey authorization cookie sshpass storepass keypass passin"
	" passout bearer passcode ";

/* Before "key", these make it one of the above. */
static const char secret_key_words[] = " api access private signing encryption deploy master ";

/* These count only as the last word. */
static const char doubtful_words[] = " key pass pwd pw auth pat creds jwt secrets otp webhook ";
static const char query_words[] = " sig signature code ";

/* After one of the above, these say that the value only describes a secret: --password-file. */
static const char describing_words[] =
	" file files filename path dir directory fd stdin url uri endpoint host port name names"
	" type kind mode format size len length bytes bits count limit max min ttl timeout"
	" expiry lifetime env var command cmd helper provider store jar prompt policy enabled"
	" required support h header prefix cflags libs library libraries found version source ";

/* Before one, these do: HAVE_TOKEN, PUBLIC_KEY, --jobserver-auth. */
static const char harmless_words[] = " have has max min num no without disable jobserver ";
static const char harmless_key_words[] =
	" public pub cache sort primary foreign partition recv host hash config ";

/* An option that starts so is a switch, and the word after it is not its value. */
static const char switch_words[] = " with use enable ask show print skip allow require generate ";

static const char switch_values[] = " true false yes no on off none null nil auto default ";

struct word {
	const char *start;
	size_t length;
};

/* Finds the word's last few letters first, since that is quick and most often fails. */
static bool is_listed(const char *list, struct word word, bool may_end_word)
{
	size_t count = MIN(word.length, ENDING_BYTES);
	const char *word_end = word.start + word.length;
	char ending[ENDING_BYTES + sizeof(" ")] = {};

	for (size_t i = 0; i < count; i++)
		ending[i] = (char)((word_end - count)[i] | ('a' - 'A'));
	ending[count] = ' ';
	for (const char *found = list; (found = strstr(found + 1, ending));) {
		const char *start = (char *)memrchr(list, ' ', found - list) + 1;
		size_t length = found + count - start;

		if ((length == word.length || (may_end_word && length < word.length)) &&
		    !strncasecmp(start, word_end - length, length))
			return true;
	}
	return false;
}

static bool is_letter(char byte)
{
	return is_lower(byte) || is_upper(byte);
}

/* Keeps the last words if there are too many. Digits only part words, as in TOKEN2. */
static size_t split_backwards(const char *name, const char *end, struct word *words)
{
	size_t count = 0;

	while (end > name && count < MAX_NAME_WORDS) {
		const char *start = end - 1;

		if (!is_letter(*start)) {
			end--;
			continue;
		}
		while (start > name && is_letter(start[-1]) &&
		       !(is_upper(*start) && is_lower(start[-1])))
			start--;
		words[count++] = (struct word){ start, end - start };
		end = start;
	}
	return count;
}

static bool is_key(struct word word)
{
	return word.length == strlen("key") && !strncasecmp(word.start, "key", word.length);
}

static enum telling last_word_tells(const struct word *words, size_t count, enum name_use use)
{
	if (use == NAME_IN_QUERY && is_listed(query_words, words[0], false))
		return TELLS_PERHAPS;
	if (!is_listed(doubtful_words, words[0], false))
		return TELLS_NOTHING;
	if (count > 1 && is_key(words[0]) && is_listed(harmless_key_words, words[1], false))
		return TELLS_NOTHING;
	return TELLS_PERHAPS;
}

static enum telling words_tell(const struct word *words, size_t count, enum name_use use)
{
	/* In "--token-cache x", or in the file name token.c, it is not the word that matters. */
	size_t reach = use != NAME_APART					 ? count :
		       count > 1 && is_listed(" string value ", words[0], false) ? 2 :
										   1;

	for (size_t i = 0; i < reach; i++) {
		if (i && memchr(words[i].start, '.', words[i - 1].start - words[i].start))
			break;
		if (!is_listed(secret_words, words[i], true) &&
		    !(i + 1 < count && is_key(words[i]) &&
		      is_listed(secret_key_words, words[i + 1], false)))
			continue;
		for (size_t later = 0; later < i; later++)
			if (is_listed(describing_words, words[later], false))
				return TELLS_NOTHING;
		return TELLS_SECRET;
	}
	return last_word_tells(words, count, use);
}

/* A compiler's -DTOKEN, -lsecret and -fno-token are whole without the next word. */
static bool is_compiler_switch(const char *name)
{
	return name[0] == '-' && (is_upper(name[1]) || strchr("flmo", name[1]));
}

enum telling name_tells(const char *name, size_t length, enum name_use use)
{
	struct word words[MAX_NAME_WORDS];
	size_t skipped = length > 2 && name[0] == '-' && name[1] == 'D' ? 2 : 0;

	if (use == NAME_APART && is_compiler_switch(name))
		return TELLS_NOTHING;
	if (length == skipped + 3 && !memcmp(name + skipped, "PWD", 3))
		return TELLS_NOTHING;

	size_t count = split_backwards(name + skipped, name + length, words);
	enum telling telling = count ? words_tell(words, count, use) : TELLS_NOTHING;

	if (telling && (is_listed(harmless_words, words[count - 1], false) ||
			(use == NAME_APART && is_listed(switch_words, words[count - 1], false))))
		return TELLS_NOTHING;
	return telling;
}

/* A key in Base64 may start with a slash too, but hardly with a name such as /usr or /build. */
static bool is_path(const char *value, size_t length)
{
	size_t at = 0;

	/* The rest of a command may follow it. */
	if (memchr(value, ' ', length) || memchr(value, '\n', length))
		return false;
	while (at < length && at < 2 && (value[at] == '.' || value[at] == '~'))
		at++;
	if (at == length || value[at] != '/')
		return at == length;
	if (at++)
		return true;
	while (at < length && at <= MAX_TOP_DIRECTORY_BYTES && is_lower(value[at]))
		at++;
	return at == length || (at > 3 && value[at] == '/') || memchr(value, '.', length);
}

static bool is_small_number(const char *value, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (i == MAX_SMALL_NUMBER_DIGITS || !is_digit(value[i]))
			return false;
	return true;
}

bool value_may_be_secret(const char *value, size_t length, enum telling telling)
{
	if (length < (telling == TELLS_SECRET ? 2 : MIN_DOUBTFUL_VALUE_BYTES) ||
	    (length == 2 && (*value == '%' || *value == '$')))
		return false;
	return telling && !is_small_number(value, length) && !is_path(value, length) &&
	       !is_listed(switch_values, (struct word){ value, length }, false);
}
