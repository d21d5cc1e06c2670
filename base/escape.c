/* Escaping for text columns, terminals and shells. */
#include "base/escape.h"

#include "base/utf8.h"

void escape_utf8(struct text *out, const char *string)
{
	const char *end = string + strlen(string);

	for (const char *start = string; string < end; start = string) {
		if (utf8_next(&string, end) == UTF8_INVALID)
			text_add(out, "\xef\xbf\xbd");
		else
			text_append(out, start, string - start);
	}
}

/* Returns the end of the longest run at `at` that can be shown as it is. */
static const char *skip_printable(const char *at, const char *end)
{
	for (const char *next; (at = utf8_skip_plain(at, end)) < end; at = next) {
		next = at;

		uint32_t character = utf8_next(&next, end);

		if (character == UTF8_INVALID || utf8_is_control(character))
			break;
	}
	return at;
}

void escape_terminal(struct text *out, const char *string)
{
	for (const char *end = string + strlen(string);; string++) {
		const char *stop = skip_printable(string, end);

		text_append(out, string, stop - string);
		string = stop;
		if (string == end)
			return;
		if (*string == '\n' || *string == '\t')
			text_add(out, *string == '\n' ? "\\n" : "\\t");
		else
			text_printf(out, "\\x%02x", (unsigned char)*string);
	}
}

static void quote_word(struct text *out, const char *word)
{
	text_add_char(out, '\'');
	for (const char *end = word + strlen(word); word < end;) {
		const char *stop = skip_printable(word, end);

		/* A newline stays as it is, because command substitution would drop it. */
		if (stop == word && (*word == '\n' || *word == '\t'))
			stop++;
		/* printf rather than $'...', which dash lacks. */
		if (stop == word)
			text_printf(out, "'\"$(printf '\\%03o')\"'", (unsigned char)*word++);
		for (; word < stop; word++) {
			if (*word == '\'')
				text_add(out, "'\\''");
			else
				text_add_char(out, *word);
		}
	}
	text_add_char(out, '\'');
}

void escape_shell_word(struct text *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+=/.,:@%";

	if (*word && !word[strspn(word, plain)])
		text_add(out, word);
	else
		quote_word(out, word);
}

/* Whether a shell would take this first word for syntax rather than a program's name. */
static bool is_shell_syntax(const char *word)
{
	static const char *const keywords[] = { "case",	 "coproc", "do",     "done", "elif",
						"else",	 "esac",   "fi",     "for",  "function",
						"if",	 "in",	   "select", "then", "time",
						"until", "while" };

	return strchr(word, '=') || string_index(word, keywords, ARRAY_SIZE(keywords)) >= 0;
}

void escape_shell_command(struct text *out, const char *argv_raw, size_t size)
{
	argv_for_each(argument, argv_raw, size) {
		if (argument != argv_raw)
			text_add_char(out, ' ');
		if (argument == argv_raw && is_shell_syntax(argument))
			quote_word(out, argument);
		else
			escape_shell_word(out, argument);
	}
}
