/*
 * The values of options, variables and headers with telling names. A text may be a script, JSON or
 * a quoted command line, and is not parsed: where a value's end is in doubt, more is masked.
 */
#include <limits.h>
#include <strings.h>

#include "base/secrets/names.h"
#include "base/secrets/scan.h"

#define QUOTES "\\'\""

/* How far before a short option the name of its program may stand. */
#define PROGRAM_REACH_BYTES 1024

enum option_form {
	OPTION_APART = 1, /* -p VALUE */
	OPTION_JOINED = 2, /* -pVALUE, or --name=VALUE */
	OPTION_AFTER_USER = 4, /* the value is USER:PASSWORD */
	OPTION_EITHER = OPTION_APART | OPTION_JOINED,
};

/* Options whose names tell nothing without the program. */
static const struct program_option {
	const char *option, *program;
	enum option_form form;
} program_options[] = {
	{ "-u", "curl", OPTION_EITHER | OPTION_AFTER_USER },
	{ "-U", "curl", OPTION_EITHER | OPTION_AFTER_USER },
	{ "--user", "curl", OPTION_EITHER | OPTION_AFTER_USER },
	{ "--proxy-user", "curl", OPTION_EITHER | OPTION_AFTER_USER },
	{ "-p", "login", OPTION_EITHER }, /* of docker, podman, helm, oc and az */
	{ "-p", "twine", OPTION_APART },
	{ "-p", "sshpass", OPTION_EITHER },
	{ "-p", "mongosh", OPTION_APART },
	{ "-p", "mysql", OPTION_JOINED },
	{ "-p", "mysqladmin", OPTION_JOINED },
	{ "-p", "mysqldump", OPTION_JOINED },
	{ "-p", "mariadb", OPTION_JOINED },
	{ "-p", "7z", OPTION_JOINED },
	{ "-P", "zip", OPTION_APART },
	{ "-P", "unzip", OPTION_APART },
	{ "-a", "redis-cli", OPTION_APART },
};

/* These are kept at the start of a header's value. */
static const char *const schemes[] = { "Bearer ", "Basic ", "Token " };

struct reader {
	struct scan *scan;
	const char *argument; /* the start of the current one, or of the text */
	/* It may be one name and its value: it is no script, and has had no space so far. */
	bool whole;
	const char *resume; /* the end of the last value, before which no other begins */
};

struct value {
	const char *start, *end;
};

static bool is_name_byte(char byte)
{
	static const bool members[UCHAR_MAX + 1] = {
		['a' ... 'z'] = true, ['A' ... 'Z'] = true, ['0' ... '9'] = true,
		['_'] = true,	      ['-'] = true,	    ['.'] = true,
	};

	return members[(unsigned char)byte];
}

static bool is_one_of(char byte, const char *set)
{
	return byte && strchr(set, byte);
}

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

/* Returns what follows the colon of a header or of a key in JSON; or NULL. */
static const char *skip_colon(const struct reader *reader, const char *name, const char *colon)
{
	char before = byte_before(reader, name);

	if (*colon != ':' || colon[1] == ':' || is_one_of(before, ":/{$"))
		return NULL;
	/* Without a space it could be an image and its tag, or a volume and its mount point. */
	if (!is_one_of(colon[1], " \t" QUOTES) && !is_upper(*name) &&
	    !(name[0] == 'x' && name[1] == '-') && !(name[0] == '-' && name[1] == 'H'))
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

/* Whether the word stands earlier in the same command, alone or at the end of a path. */
static bool follows_program(const struct scan *scan, const char *option, const char *program)
{
	const char *first = option - MIN(option - scan->start, PROGRAM_REACH_BYTES);
	size_t length = strlen(program);

	if (!memmem(first, option - first, program, length))
		return false;
	for (const char *at = option; at-- > first;) {
		if (is_one_of(*at, ";|&") && (at[1] == ' ' || at[1] == *at))
			break;
		if (*at == *program && !strncmp(at, program, length) && ends_word(at[length]) &&
		    (at == scan->start || !is_name_byte(at[-1])))
			return true;
	}
	return false;
}

static bool read_program_option(struct reader *reader, const char *name, const char *end)
{
	for (size_t i = 0; i < ARRAY_SIZE(program_options); i++) {
		const struct program_option *row = &program_options[i];

		if (name[1] != row->option[1] || strncmp(name, row->option, strlen(row->option)))
			continue;

		const char *rest = name + strlen(row->option);
		bool apart = ends_word(*rest), is_long = name[1] == '-';

		if (!(row->form & (apart ? OPTION_APART : OPTION_JOINED)) ||
		    (is_long && rest != end) || !follows_program(reader->scan, name, row->program))
			continue;

		struct value value = apart ? next_value(reader, end) :
					     joined_value(reader, rest + (*rest == '='), '\0');

		if (row->form & OPTION_AFTER_USER) {
			const char *colon = memchr(value.start, ':', value.end - value.start);

			value.start = colon && !is_reference(colon + 1) ? colon + 1 : value.end;
		}
		add_value(reader, value, TELLS_SECRET);
		return true;
	}
	return false;
}

/* As in "aws configure set NAME VALUE" and "npm config set NAME VALUE". */
static bool follows_set(const struct scan *scan, const char *word)
{
	size_t length = strlen(" set ");

	return (size_t)(word - scan->start) >= length && ends_word(*(word - length)) &&
	       !memcmp(word - length + 1, "set", strlen("set"));
}

/* Most names are followed by the next word, and are passed over at once. */
static bool may_join_value(const char *end)
{
	return *end && (*end != ' ' || !(is_name_byte(end[1]) || end[1] == '/'));
}

static void read_name(struct reader *reader, const char *word, const char *name, const char *end)
{
	bool option = *name == '-' && (name == word || is_one_of(name[-1], "'\""));

	if (option && read_program_option(reader, name, end))
		return;
	if (*end == '/' || (may_join_value(end) && read_joined(reader, name, end)))
		return;
	if (!option && !follows_set(reader->scan, word))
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
	struct reader reader = { scan, .resume = scan->start };

	for (const char *at = scan->start; at < scan->end; at += strlen(at) + 1) {
		reader.whole = scan->arguments && !is_script(at, reader.argument);
		reader.argument = at;
		read_argument(&reader);
	}
}
