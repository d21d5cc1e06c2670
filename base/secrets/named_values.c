/*
 * The values of options, variables and headers with telling names. A text may be a script, JSON or
 * a quoted command line, and is not parsed: where a value's end is in doubt, more is masked.
 */
#include <strings.h>

#include "base/secrets/names.h"
#include "base/secrets/programs.h"
#include "base/text.h"

#define QUOTES "\\'\""

/* These are kept at the start of a header's value. */
static const char *const schemes[] = { "Bearer ", "Basic ", "Token " };

struct reader {
	struct scan *scan;
	const char *argument; /* the start of the current one, or of the text */
	/* It may be one name and its value: it is no script, and has had no space so far. */
	bool whole;
	const char *resume; /* the end of the last value, before which no other begins */
	const char *operand_end, *echo_end; /* of the last of each, so that none is read twice */
};

struct value {
	const char *start, *end;
};

static char byte_before(const struct reader *reader, const char *at)
{
	return at > reader->argument ? at[-1] : '\0';
}

static const char *skip_blanks(const char *at)
{
	while (*at == ' ' || *at == '\t')
		at++;
	return at;
}

/* Whether a run of quotes that ends here closes something, and is not in the middle of a word. */
static bool may_follow_quote(char byte)
{
	return ends_word(byte) || is_one_of(byte, ",;&|)}]>");
}

static const char *find_closing_quote(const char *at, char quote, bool quote_is_escaped)
{
	for (size_t run; *at && *at != '\n'; at += run ?: 1) {
		run = strspn(at, QUOTES);
		if (run == 2 && *at == '\\' && !quote_is_escaped)
			continue;
		if (memchr(at, quote, run) && may_follow_quote(at[run]))
			break;
	}
	return at;
}

static const char *find_end_of_word(const char *at, bool in_query)
{
	for (size_t run; !ends_word(*at); at += run ?: 1) {
		run = strspn(at, QUOTES);
		if (run && at[run - 1] == '\\' && at[run])
			run++;
		else if (run && may_follow_quote(at[run]))
			break;
		if ((is_one_of(*at, ";&|)") && may_follow_quote(at[1])) || (in_query && *at == '&'))
			break;
	}
	return at;
}

/* The rest of an argument, without the quotes of -DTOKEN="value". */
static struct value rest_of_argument(const char *start)
{
	const char *end = start + strlen(start);

	if (end - start >= 2 && is_one_of(*start, "'\"") && end[-1] == *start)
		return (struct value){ start + 1, end - 1 };
	return (struct value){ start, start[0] == '$' && is_one_of(start[1], "{(") ? start : end };
}

/* `before` is the byte before the name, if that may have opened something that the value ends. */
static struct value value_in_text(const char *start, char before)
{
	size_t run = strspn(start, QUOTES);

	if (run && start[run - 1] != '\\') {
		const char *inside = start + run;

		if (may_follow_quote(*inside) && (run > 1 || *start == before))
			return (struct value){ inside, inside };
		if (inside[-1] == '"' && is_reference(inside))
			return (struct value){ inside, inside };
		return (struct value){ inside, find_closing_quote(inside, inside[-1], run > 1) };
	}
	if (is_reference(start))
		return (struct value){ start, start };
	if (is_one_of(before, "'\""))
		return (struct value){ start, find_closing_quote(start, before, true) };
	return (struct value){ start, find_end_of_word(start, is_one_of(before, "?&")) };
}

/* The value that follows a name in the same argument. */
static struct value joined_value(const struct reader *reader, const char *start, char before)
{
	if (!reader->whole || is_one_of(before, "?&'\""))
		return value_in_text(start, before);
	if (before == ';')
		return (struct value){ start, start + strcspn(start, ";") };
	return rest_of_argument(start);
}

/* The word or the argument after a name, which may be an item of a list in some language. */
static struct value next_value(const struct reader *reader, const char *name_end)
{
	const char *at = name_end + strspn(name_end, QUOTES);

	if (!*name_end && reader->whole && name_end + 1 < reader->scan->end)
		return rest_of_argument(name_end + 1);
	at += at > name_end && *at == ',';
	if (at == name_end && *at != ' ' && *at != '\t')
		return (struct value){ name_end, name_end };
	at = skip_blanks(at);
	while (at[0] == '\\' && at[1] == '\n')
		at = skip_blanks(at + 2);
	return is_one_of(*at, ";&|<>)") ? (struct value){ at, at } : value_in_text(at, '\0');
}

static void add_value(struct reader *reader, struct value value, enum telling telling)
{
	const char *first_end = value.start;

	reader->resume = value.end;
	if (!value_may_be_secret(value.start, value.end - value.start, telling))
		return;
	scan_add(reader->scan, value.start, value.end, true);
	/* More than the secret may have been taken, so its first part is worth knowing too. */
	while (first_end < value.end && !ends_word(*first_end) && !is_one_of(*first_end, ";&|,"))
		first_end++;
	if (first_end < value.end)
		scan_add(reader->scan, value.start, first_end, true);
}

/* Returns what follows the = of NAME=, "NAME" = , NAME:= or CMake's NAME:STRING=; or NULL. */
static const char *skip_equals_sign(const char *after_name)
{
	const char *at = skip_blanks(after_name);
	bool spaced = at > after_name;

	if (*at == ':' && !spaced)
		for (at++; is_upper(*at);)
			at++;
	else if (*at == ':' || *at == '?' || *at == '+')
		at++;
	if (*at != '=' || (spaced && at[1] == '='))
		return NULL;
	return spaced ? skip_blanks(at + 1) : at + 1;
}

static bool follows_word(const struct scan *scan, const char *word, const char *earlier)
{
	size_t length = strlen(earlier) + 1;

	return (size_t)(word - scan->start) > length && ends_word(*(word - length - 1)) &&
	       !memcmp(word - length, earlier, length - 1);
}

static bool is_header(const struct scan *scan, const char *name)
{
	const char *word = name - (name > scan->start && is_one_of(name[-1], "'\""));

	return is_upper(*name) || starts_with(name, "x-") || starts_with(name, "-H") ||
	       follows_word(scan, word, "-H") || follows_word(scan, word, "--header");
}

/* Returns what follows the colon of a header or of a key in JSON; or NULL. */
static const char *skip_colon(const struct reader *reader, const char *name, const char *colon)
{
	char before = byte_before(reader, name);

	if (*colon != ':' || colon[1] == ':' || is_one_of(before, ":/{$"))
		return NULL;
	/* Without a space it could be an image and its tag, or a volume and its mount point. */
	if (!is_one_of(colon[1], " \t" QUOTES) && !is_header(reader->scan, name))
		return NULL;
	return skip_blanks(colon + 1);
}

static const char *skip_scheme(const char *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(schemes); i++)
		if (!strncasecmp(value, schemes[i], strlen(schemes[i])))
			return skip_blanks(value + strlen(schemes[i]));
	return value;
}

static bool read_joined(struct reader *reader, const char *name, const char *end)
{
	char before = byte_before(reader, name);
	size_t closing = is_one_of(before, "'\"") ? strspn(end, QUOTES "]") : 0;
	const char *start = skip_equals_sign(end + closing) ?:
							      skip_colon(reader, name, end + closing);

	if (!start)
		return false;

	enum telling telling = name_tells(name, end - name,
					  is_one_of(before, "?&") ? NAME_IN_QUERY : NAME_JOINED);

	if (telling) {
		start = skip_scheme(start);
		add_value(reader,
			  closing ? value_in_text(start, '\0') :
				    joined_value(reader, start, before),
			  telling);
	}
	return telling;
}

/* The password of USER:PASSWORD, or a token that stands in the user's place. */
static struct value password_in(struct value pair, char separator)
{
	const char *middle = memchr(pair.start, separator, pair.end - pair.start);

	if (!middle || is_reference(middle + 1))
		return (struct value){ pair.end, pair.end };
	if (middle + 1 == pair.end && middle - pair.start >= MIN_TOKEN_AS_USER_BYTES)
		return (struct value){ pair.start, middle };
	return (struct value){ middle + 1, pair.end };
}

static bool read_program_option(struct reader *reader, const char *name, const char *end)
{
	struct program_option option = program_option_at(reader->scan, name, end);

	if (!option.rest)
		return false;

	struct value value = option.apart ? next_value(reader, end) :
					    joined_value(reader,
							 option.rest + (*option.rest == '='), '\0');

	reader->operand_end = value.end;
	/* A subcommand may be followed by its options, or by its settings. */
	if (*name != '-' &&
	    (*value.start == '-' ||
	     (is_lower(*name) && memchr(value.start, '=', value.end - value.start))))
		return false;
	add_value(reader, option.after_user ? password_in(value, option.after_user) : value,
		  TELLS_SECRET);
	return true;
}

/* As in "echo VALUE | docker login --password-stdin". */
static void read_echo(struct reader *reader, const char *end)
{
	struct value value = next_value(reader,
					starts_with(end, " -n ") ? end + strlen(" -n") : end);

	reader->echo_end = value.end;
	if (is_piped_as_password(value.end))
		add_value(reader, value, TELLS_SECRET);
}

/* As in <password>VALUE</password>. */
static void read_element(struct reader *reader, const char *name, const char *end)
{
	struct value value = { end + 1, end + 1 + strcspn(end + 1, "<") };

	if (starts_with(value.end, "</") && !is_reference(value.start))
		add_value(reader, value, name_tells(name, end - name, NAME_JOINED));
}

/* As in "npm config set NAME VALUE" and "git config --global NAME VALUE". */
static bool is_setting(const struct scan *scan, const char *word)
{
	return follows_word(scan, word, "set") || follows_word(scan, word, "config") ||
	       follows_word(scan, word, "--global");
}

/* Most names are followed by the next word, and are passed over at once. */
static bool may_join_value(const char *end)
{
	return *end && (*end != ' ' || !(is_name_byte(end[1]) || end[1] == '/'));
}

static void read_name(struct reader *reader, const char *word, const char *name, const char *end)
{
	bool option = *name == '-' && (name == word || is_one_of(name[-1], "'\""));

	if ((option || (name == word && name >= reader->operand_end)) &&
	    read_program_option(reader, name, end))
		return;
	if (name >= reader->echo_end && starts_with(name, "echo "))
		read_echo(reader, end);
	if (*end == '>' && byte_before(reader, name) == '<')
		read_element(reader, name, end);
	if (*end == '/' || (may_join_value(end) && read_joined(reader, name, end)))
		return;
	if (!option && !is_setting(reader->scan, word))
		return;

	enum telling telling = name_tells(name, end - name, NAME_APART);

	if (telling) {
		struct value value = next_value(reader, end);

		/* The next option is no value. An open quote is, or it would be searched again. */
		if (*value.start != '-' ||
		    (is_one_of(value.start[-1], QUOTES) && ends_word(*value.end)))
			add_value(reader, value, telling);
	}
}

/* It follows a shell's -c, or it is the text of a response file after a line with its path. */
static bool is_script(const char *argument, const char *previous)
{
	if (*argument == '@')
		return strchr(argument, '\n');
	return previous && previous[0] == '-' && is_lower(previous[1]) && strlen(previous) <= 5 &&
	       previous[strlen(previous) - 1] == 'c' && strpbrk(argument, " \t\n;");
}

static void read_argument(struct reader *reader)
{
	const char *word = reader->argument;

	for (const char *at = word; *at;) {
		const char *name = at;

		while (is_name_byte(*at))
			at++;
		if (at > name && name >= reader->resume && (*at != '/' || *name == '-'))
			read_name(reader, word, name, at);
		if (at == name && ends_word(*at++)) {
			reader->whole = false;
			word = at;
		}
	}
}

void find_named_values(struct scan *scan)
{
	struct reader reader = { scan, .resume = scan->start, .operand_end = scan->start,
				 .echo_end = scan->start };

	for (const char *at = scan->start; at < scan->end; at += strlen(at) + 1) {
		reader.whole = scan->arguments && !is_script(at, reader.argument);
		reader.argument = at;
		read_argument(&reader);
	}
}
