/* Parsing and matching the rules that mark phases. */
#include "analyze/phases/rules.h"

#include <ctype.h>

#include "base/text.h"
#include "base/utf8.h"
#include "toolchain/tools.h"

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define CALLS " calls "
#define SYNTAX "a line is '[TOOL...]' or 'PHASE FUNCTION', as in 'parse my_parser::*'"

static char *trim(char *string)
{
	string += strspn(string, BLANKS);
	for (size_t length = strlen(string); length && strchr(BLANKS, string[length - 1]);)
		string[--length] = '\0';
	return string;
}

/* A # inside a word is part of a name, such as Rust's {closure#0}. */
static void cut_comment(char *line)
{
	for (char *at = line; (at = strchr(at, '#')); at++)
		if (at == line || strchr(BLANKS, at[-1]))
			*at-- = '\0';
}

/* Text that was pasted from a web page has them. */
static void replace_no_break_spaces(char *line)
{
	for (char *at = line; (at = strstr(at, NO_BREAK_SPACE));)
		at[0] = at[1] = ' ';
}

static struct error *parse_section(struct rules *rules, char *line)
{
	if (!ends_with(line, "]"))
		return error_new("the list of tools does not end with ]");
	vec_push(&rules->sections, (struct rule_section){});
	line[strlen(line) - 1] = '\0';
	for (char *rest = line + 1, *tool; (tool = strsep(&rest, BLANKS ","));)
		if (*tool)
			vec_push(&vec_last(&rules->sections).tools,
				 dict_intern(&rules->patterns, tool));
	return vec_last(&rules->sections).tools.count ? NULL : error_new("[] names no tool");
}

static struct error *parse_rule(struct rules *rules, char *line)
{
	const char *phase = strsep(&line, BLANKS);

	for (const char *at = phase; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("-_./+", *at) && !(*at & 0x80))
			return error_new("'%s' is not the name of a phase", phase);
	if (!line)
		return error_new("no function follows the phase '%s'", phase);

	char *pattern = trim(line), *calls = strstr(pattern, CALLS);
	uint32_t index = dict_at_string(&rules->phases, phase)->index;

	if (strchr("\"'=:", *pattern))
		return error_new("the name of a function cannot start with %c", *pattern);
	if (index >= RULES_MAX_PHASES)
		return error_new("there are more than %d phases", RULES_MAX_PHASES - 1);

	struct rule rule = { .phase = index };

	if (calls) {
		*calls = '\0';
		rule.caller = dict_intern(&rules->patterns, trim(pattern));
		pattern = trim(calls + strlen(CALLS));
	}
	rule.pattern = dict_intern(&rules->patterns, pattern);
	vec_push(&vec_last(&rules->sections).rules, rule);
	return NULL;
}

static struct error *parse_line(struct rules *rules, char *line, size_t earlier_sections)
{
	if (!utf8_valid(line, strlen(line)))
		return error_remedy(error_new("the text is not UTF-8"), "save the file as UTF-8");
	replace_no_break_spaces(line);
	cut_comment(line);
	line = trim(line);
	if (!*line)
		return NULL;
	if (*line == '[')
		return error_remedy(parse_section(rules, line), SYNTAX);
	if (rules->sections.count == earlier_sections)
		return error_remedy(error_new("a rule comes before any list of tools"),
				    "start with a line such as [cc1plus], or [*] for every tool");
	return error_remedy(parse_rule(rules, line), SYNTAX);
}

struct error *rules_parse(struct rules *rules, const char *name, const char *bytes, size_t size)
{
	if (memchr(bytes, '\0', size))
		return error_remedy(error_new("%s is binary, or UTF-16 text", name),
				    "save the rules as UTF-8 text");

	AUTO_FREE char *copy = xmemdup(bytes, size);
	char *line = copy + (starts_with(copy, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
	size_t earlier_sections = rules->sections.count;

	dict_intern(&rules->phases, "-");
	dict_intern(&rules->phases, "other");
	for (size_t number = 1; *line; number++) {
		char *end = line + strcspn(line, "\r\n");
		char *next = end + (starts_with(end, "\r\n") ? 2 : !!*end);

		*end = '\0';
		TRY(error_context(parse_line(rules, line, earlier_sections), "%s:%zu", name,
				  number));
		line = next;
	}
	return NULL;
}

void rules_deinit(struct rules *rules)
{
	vec_for_each(section, &rules->sections) {
		vec_deinit(&section->tools);
		vec_deinit(&section->rules);
	}
	vec_deinit(&rules->sections);
	dict_deinit(&rules->phases);
	dict_deinit(&rules->patterns);
}

/*
 * Whether the pattern covers the name up to its end, or up to one of the bytes in `stops`. Only *
 * is special: names are full of brackets, and fnmatch is slow in a UTF-8 locale.
 */
static bool matches(const char *pattern, const char *name, const char *stops)
{
	const char *after_star = NULL, *retry = NULL;

	while (*pattern || !strchr(stops, *name)) {
		if (*pattern == '*') {
			after_star = ++pattern;
			retry = name;
		} else if (*pattern && *pattern == *name) {
			pattern++;
			name++;
		} else if (retry && *retry) {
			pattern = after_star;
			name = retry = strchrnul(retry + 1, *pattern);
		} else {
			return false;
		}
	}
	return true;
}

bool rules_section_has_tool(const struct rule_section *section, const char *tool)
{
	vec_for_each(pattern, &section->tools)
		if (**pattern == '@' ? string_equal(*pattern + 1, tool_family(tool)) :
				       matches(*pattern, tool, ""))
			return true;
	return false;
}

/*
 * A rule need not spell out parameters, template arguments or a suffix such as .cold; nor the <
 * with which Rust starts the name of a method.
 */
static bool matches_function(const char *pattern, const char *name)
{
	return matches(pattern, name + (*name == '<' && *pattern != '<'), "(<.[");
}

const struct rule *rules_section_find(const struct rule_section *section, const char *function,
				      const char *caller)
{
	vec_for_each(rule, &section->rules)
		if (matches_function(rule->pattern, function) &&
		    (!rule->caller || !caller || matches_function(rule->caller, caller)))
			return rule;
	return NULL;
}
