/* The values and patterns that are known to be secrets, and putting the mask in place of matches.
 */
#include "base/secrets/secrets.h"

#include <assert.h>

#include "base/dict.h"
#include "base/escape.h"
#include "base/pattern.h"
#include "base/secrets/names.h"
#include "base/secrets/scan.h"
#include "base/units.h"

/* A shorter value would be found by chance. */
#define MIN_VALUE_BYTES 6
/* So would a word in one case, unless it is this long. */
#define MIN_LEARNT_WORD_BYTES 9

/* The kernel cuts the name of a process to this length. */
#define PROCESS_NAME_BYTES 15

/* Past these a value is still masked where it is named, but is not looked for elsewhere. */
#define MAX_VALUE_BYTES (16 * KIB)
#define MAX_ALL_VALUES_BYTES (8 * MIB)
#define MAX_LENGTHS_PER_OPENING 256

struct pattern {
	regex_t regex;
	bool spans_arguments; /* it has a space in it */
};

struct secrets {
	struct dict values;
	struct map lengths; /* of the values, as a u32_vec, by their first MIN_VALUE_BYTES */
	struct pairs first_pairs; /* of the values */
	struct pattern patterns[MAX_SECRET_PATTERNS];
	size_t pattern_count;
};

struct secrets *secrets_create(void)
{
	return NEW(struct secrets);
}

void secrets_destroy(struct secrets *secrets)
{
	map_for_each(slot, &secrets->lengths) {
		vec_deinit((u32_vec *)slot->value.pointer);
		free(slot->value.pointer);
	}
	map_deinit(&secrets->lengths);
	dict_deinit(&secrets->values);
	for (size_t i = 0; i < secrets->pattern_count; i++)
		regfree(&secrets->patterns[i].regex);
	free(secrets);
}

struct error *secrets_add_pattern(struct secrets *secrets, const char *pattern)
{
	struct pattern *added = &secrets->patterns[secrets->pattern_count];

	assert(secrets->pattern_count < MAX_SECRET_PATTERNS);
	if (!*pattern)
		return error_usage("--redact-pattern is empty, and would mask nothing");
	TRY(pattern_compile(&added->regex, pattern, REG_NEWLINE, "--redact-pattern"));
	added->spans_arguments = strchr(pattern, ' ') || strstr(pattern, "\\s") ||
				 strstr(pattern, "[:space:]") || strstr(pattern, "[:blank:]");
	secrets->pattern_count++;
	return NULL;
}

static uint64_t opening_of(const char *bytes)
{
	uint32_t head;
	uint16_t tail;

	_Static_assert(sizeof(head) + sizeof(tail) == MIN_VALUE_BYTES, "the opening is read whole");
	memcpy(&head, bytes, sizeof(head));
	memcpy(&tail, bytes + sizeof(head), sizeof(tail));
	return map_pair(tail, head);
}

static void add_spelling(struct secrets *secrets, const char *value, size_t size)
{
	if (size < MIN_VALUE_BYTES)
		return;

	union map_value *slot = map_at(&secrets->lengths, opening_of(value));
	u32_vec *lengths = slot->pointer = slot->pointer ?: NEW(u32_vec);

	dict_at(&secrets->values, value, size);
	pairs_add(&secrets->first_pairs, value);
	if (!vec_contains(lengths, size) && lengths->count < MAX_LENGTHS_PER_OPENING)
		vec_push(lengths, size);
}

/* A recording also holds text that has been quoted for a shell or escaped for a terminal. */
void secrets_add_value(struct secrets *secrets, const char *value, size_t size)
{
	if (size < MIN_VALUE_BYTES || size > MAX_VALUE_BYTES ||
	    secrets->values.key_bytes > MAX_ALL_VALUES_BYTES ||
	    dict_find(&secrets->values, value, size))
		return;

	AUTO_FREE char *string = xmemdup(value, size);
	AUTO_TEXT struct text repaired = {}, shown = {}, quoted = {};

	if (strstr(SECRET_MASK, string))
		return;
	add_spelling(secrets, string, strlen(string));
	escape_utf8(&repaired, string);
	add_spelling(secrets, repaired.items, repaired.count);
	escape_terminal(&shown, string);
	add_spelling(secrets, shown.items, shown.count);
	escape_shell_word(&quoted, string);
	if (quoted.count > size)
		add_spelling(secrets, quoted.items + 1, quoted.count - 2);
}

size_t secrets_value_count(const struct secrets *secrets)
{
	return secrets->values.entries.count;
}

const char *secrets_value(const struct secrets *secrets, size_t index)
{
	return secrets->values.entries.items[index]->key;
}

static bool is_plain_word(const char *start, const char *end)
{
	bool lower = false, upper = false;

	for (const char *at = start; at < end; at++) {
		if (!is_lower(*at) && !is_upper(*at) && *at != '_')
			return false;
		lower |= is_lower(*at);
		upper |= is_upper(*at) && at > start;
	}
	return !lower || !upper;
}

static void learn(struct secrets *secrets, const struct scan *scan)
{
	vec_for_each(match, &scan->matches)
		if (match->certain && (match->end - match->start >= MIN_LEARNT_WORD_BYTES ||
				       !is_plain_word(match->start, match->end)))
			secrets_add_value(secrets, match->start, match->end - match->start);
}

static bool is_named_secret(const char *name, size_t length, const char *value)
{
	return value_may_be_secret(value, strlen(value), name_tells(name, length, NAME_JOINED));
}

void secrets_add_environment(struct secrets *secrets, char *const *environment)
{
	for (; *environment; environment++) {
		const char *name = *environment, *value = strchr(name, '=');

		if (!value++)
			continue;

		size_t size = strlen(value);
		struct scan scan = { value, value + size };

		if (is_named_secret(name, value - 1 - name, value)) {
			/* A shell drops the newline that was pasted with it. */
			while (size && ends_word(value[size - 1]))
				size--;
			secrets_add_value(secrets, value, size);
		}
		find_named_values(&scan);
		find_formats(&scan);
		learn(secrets, &scan);
		vec_deinit(&scan.matches);
	}
}

static void find_values(const struct secrets *secrets, struct scan *scan)
{
	for (const char *at = scan->start; scan->end - at >= MIN_VALUE_BYTES; at++) {
		if (!pairs_have(&secrets->first_pairs, at))
			continue;

		const u32_vec *lengths = map_get(&secrets->lengths, opening_of(at));
		uint32_t longest = 0;

		if (!lengths)
			continue;
		vec_for_each(length, lengths)
			if (*length > longest && *length <= scan->end - at &&
			    dict_find(&secrets->values, at, *length))
				longest = *length;
		scan_add(scan, at, at + longest, false);
		/* Another value may begin in the last bytes of this one. */
		at += longest / 2;
	}
}

/* A program that is named after a secret leaves the start of it in the name of its process. */
static void find_cut_value(const struct secrets *secrets, struct scan *scan)
{
	for (const char *at = scan->start; scan->end - at >= MIN_VALUE_BYTES; at++) {
		if (!map_get(&secrets->lengths, opening_of(at)))
			continue;
		for (size_t i = 0; i < secrets_value_count(secrets); i++)
			if (starts_with(secrets_value(secrets, i), at))
				scan_add(scan, at, scan->end, false);
	}
}

/* `string` is the part of the scan that begins at `origin`, or a copy of it. */
static void find_pattern_in(const regex_t *regex, const char *string, const char *origin,
			    struct scan *scan)
{
	for (size_t at = 0, length = strlen(string); at < length;) {
		regmatch_t match = { 0, (regoff_t)(length - at) };
		int flags = at ? REG_NOTBOL : 0;

#ifdef REG_STARTEND /* saves a strlen for each match */
		flags |= REG_STARTEND;
#endif
		if (regexec(regex, string + at, 1, &match, flags))
			return;
		scan_add(scan, origin + at + match.rm_so, origin + at + match.rm_eo, false);
		at += match.rm_eo + (match.rm_eo == match.rm_so);
	}
}

static void find_pattern(const struct pattern *pattern, struct scan *scan)
{
	size_t size = scan->end - scan->start;

	argv_for_each(argument, scan->start, size)
		find_pattern_in(&pattern->regex, argument, argument, scan);
	if (!pattern->spans_arguments || !scan->arguments)
		return;

	AUTO_FREE char *line = xmemdup(scan->start, size);

	for (size_t i = 0; i + 1 < size; i++)
		line[i] = line[i] ?: ' ';
	find_pattern_in(&pattern->regex, line, scan->start, scan);
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct match *)a)->start, ((const struct match *)b)->start);
}

/* Each argument that the secret reaches into gets a mask of its own. */
static void add_masks(struct text *out, const char *at, const char *end)
{
	for (; at < end; at += strnlen(at, end - at) ?: 1)
		text_append(out, *at ? SECRET_MASK : "", *at ? strlen(SECRET_MASK) : 1);
}

static void write_masked(struct scan *scan, struct text *out)
{
	const char *done = scan->start;

	vec_sort(&scan->matches, compare_starts);
	text_truncate(out, 0);
	for (size_t i = 0; i < scan->matches.count;) {
		const struct match *first = &scan->matches.items[i];

		text_append(out, done, first->start - done);
		for (done = first->end;
		     i < scan->matches.count && scan->matches.items[i].start <= done; i++)
			done = MAX(done, scan->matches.items[i].end);
		add_masks(out, first->start, done);
	}
	text_append(out, done, scan->end - done);
}

static bool mask(struct secrets *secrets, struct scan scan, struct text *out)
{
	size_t size = scan.end - scan.start;

	find_named_values(&scan);
	find_formats(&scan);
	learn(secrets, &scan);
	if (secrets->lengths.count)
		find_values(secrets, &scan);
	if (secrets->lengths.count && size == PROCESS_NAME_BYTES && !scan.arguments)
		find_cut_value(secrets, &scan);
	for (size_t i = 0; i < secrets->pattern_count; i++)
		find_pattern(&secrets->patterns[i], &scan);
	if (!scan.matches.count)
		return false;
	write_masked(&scan, out);
	vec_deinit(&scan.matches);
	return out->count != size || memcmp(out->items, scan.start, size);
}

bool secrets_mask_arguments(struct secrets *secrets, const char *argv_raw, size_t size,
			    struct text *out)
{
	return mask(secrets, (struct scan){ argv_raw, argv_raw + size, .arguments = true }, out);
}

/* Undoes escape_shell_command, and returns false if the string cannot have come from that. */
static bool unquote(const char *line, struct text *arguments)
{
	static const char byte_start[] = "\"$(printf '\\", byte_end[] = "')\"";
	AUTO_TEXT struct text again = {};

	for (const char *at = line; *at;) {
		const char *close = *at == '\'' ? strchr(at + 1, '\'') : NULL;

		if (close) {
			text_append(arguments, at + 1, close - at - 1);
			at = close + 1;
		} else if (starts_with(at, byte_start)) {
			char *end;

			text_add_char(arguments, (char)strtol(at + strlen(byte_start), &end, 8));
			at = end + strnlen(end, strlen(byte_end));
		} else {
			at += at[0] == '\\' && at[1];
			text_add_char(arguments, *at == ' ' ? '\0' : *at);
			at++;
		}
	}
	text_add_char(arguments, '\0');
	escape_shell_command(&again, arguments->items, arguments->count);
	return !strcmp(text_string(&again), line);
}

/* A quoted command line is masked as its arguments are, and so stays one that a shell can read. */
bool secrets_mask_text(struct secrets *secrets, const char *string, struct text *out)
{
	AUTO_TEXT struct text arguments = {}, masked = {};

	/* Without quotes, only a pattern's ^ and $ could tell the difference. */
	if ((!strchr(string, '\'') && !secrets->pattern_count) || !unquote(string, &arguments))
		return mask(secrets, (struct scan){ string, string + strlen(string) }, out);
	if (!secrets_mask_arguments(secrets, arguments.items, arguments.count, &masked))
		return false;
	text_truncate(out, 0);
	escape_shell_command(out, masked.items, masked.count);
	return true;
}

bool secrets_mask_value(struct secrets *secrets, const char *name, const char *value,
			struct text *out)
{
	size_t size = strlen(value);
	struct scan scan = { value, value + size };

	if (!is_named_secret(name, strlen(name), value))
		return secrets_mask_text(secrets, value, out);
	scan_add(&scan, scan.start, scan.end, true);
	return mask(secrets, scan, out);
}
