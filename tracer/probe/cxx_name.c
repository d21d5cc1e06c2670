/* Simplifying C++ names, so that all instances of a template have the same one. */
#include "tracer/probe/cxx_name.h"

#include <ctype.h>

static const char *const hidden_namespaces[] = { "__cxx11", "_V2", "__1", "__ndk1" };

/* Those that could be taken for brackets. A longer one comes before its prefix. */
static const char *const bracket_operators[] = { "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=",
						 ">=",	"->",  "()",  "[]",  "<",  ">" };

/* What may follow the parameters of a function that encloses a local class. */
static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };

bool cxx_namespace_is_hidden(const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(hidden_namespaces); i++)
		if (!strncmp(name, hidden_namespaces[i], length) && !hidden_namespaces[i][length])
			return true;
	return false;
}

static bool is_word_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_';
}

/* The length of the word that starts here. That of "operator" includes a symbol like a bracket. */
static size_t word_length(const char *at)
{
	size_t length = 0;

	while (is_word_byte(at[length]))
		length++;
	if (length != strlen("operator") || !starts_with(at, "operator"))
		return length;
	/* clang writes operator< with arguments as "operator<<int>". */
	if (starts_with(at + length, "<<") && is_word_byte(at[length + 2]))
		return length + 1;
	for (size_t i = 0; i < ARRAY_SIZE(bracket_operators); i++)
		if (starts_with(at + length, bracket_operators[i]))
			return length + strlen(bracket_operators[i]);
	return length;
}

/* Moves past the bracket that closes this one. Within other brackets, < and > may be operators. */
static const char *skip_brackets(const char *at)
{
	size_t angles = 0, others = 0;

	do {
		if (strchr("([{", *at))
			others++;
		else if (others)
			others -= !!strchr(")]}", *at);
		else if (*at == '<' || *at == '>')
			angles += *at == '<' ? 1 : -1;
		at += word_length(at) ?: 1;
	} while (*at && (angles || others));
	return at;
}

static const char *skip_qualifiers(const char *at)
{
	for (size_t i = 0; i < ARRAY_SIZE(qualifiers); i++)
		if (starts_with(at, qualifiers[i]))
			at += strlen(qualifiers[i]);
	return at;
}

bool cxx_plain_name(struct text *out, const char *name)
{
	bool had_arguments = false;

	text_truncate(out, 0);
	for (const char *at = name; *at;) {
		size_t length = word_length(at);

		if (length && starts_with(at + length, "::") &&
		    cxx_namespace_is_hidden(at, length)) {
			at += length + strlen("::");
		} else if (starts_with(at, "{lambda") || starts_with(at, "(lambda")) {
			text_add(out, LAMBDA_NAME);
			at = skip_brackets(at);
		} else if (starts_with(at, "(anonymous") || starts_with(at, "(unnamed")) {
			length = skip_brackets(at) - at;
			text_append(out, at, length);
			at += length;
		} else if (*at == '<' || *at == '(' || starts_with(at, "[abi:")) {
			had_arguments |= *at == '<';
			at = skip_qualifiers(skip_brackets(at));
		} else if (starts_with(at, " <")) {
			at++;
		} else {
			text_append(out, at, length ?: 1);
			at += length ?: 1;
		}
	}
	return had_arguments;
}
