/* Writing the commands that findings suggest, so that they can be pasted into any POSIX shell. */
#include "analyze/advice/checks.h"
#include "base/escape.h"

char *command_on_one_line(const char *command)
{
	AUTO_TEXT struct text encoded = {};
	struct text line = {};

	if (!strpbrk(command, "\n\t"))
		return xstrdup(command);
	for (; *command; command++) {
		/* An interactive shell may take ! inside double quotes for its history. */
		if (*command == '!')
			text_add(&encoded, "\\0041");
		else if (*command == '\n' || *command == '\t')
			text_add(&encoded, *command == '\n' ? "\\n" : "\\t");
		else if (*command == '\\')
			text_add(&encoded, "\\\\");
		else
			text_add_char(&encoded, *command);
	}
	text_add(&line, "eval \"$(printf %b ");
	escape_shell_word(&line, encoded.items);
	text_add(&line, ")\"");
	return text_take(&line);
}

char *review_command(const struct review *review, const char *format, ...)
{
	const char *path = db_path(review->forest->db);
	AUTO_TEXT struct text line = {};
	va_list arguments;

	va_start(arguments, format);

	AUTO_FREE char *start = xvasprintf(format, arguments);

	va_end(arguments);
	text_add(&line, start);
	if (strcmp(path, DEFAULT_RECORDING)) {
		text_add(&line, *path == '-' ? " -- " : " ");
		escape_shell_word(&line, path);
	}
	return command_on_one_line(line.items);
}
