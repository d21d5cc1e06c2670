/* What a stream can show. */
#include "base/terminal.h"

#include <langinfo.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "base/escape.h"
#include "base/utf8.h"

bool terminal_locale_is_utf8(void)
{
	return string_equal(nl_langinfo(CODESET), "UTF-8");
}

struct terminal terminal_of(FILE *stream)
{
	const char *no_color = getenv("NO_COLOR");
	struct winsize size = {};

	if (ioctl(fileno(stream), TIOCGWINSZ, &size))
		return (struct terminal){};
	return (struct terminal){
		.colour = !(no_color && *no_color) && !string_equal(getenv("TERM"), "dumb"),
		.unicode = terminal_locale_is_utf8(),
		.columns = size.ws_col ?: 80,
	};
}

const char *terminal_style(const struct terminal *terminal, enum style style)
{
	static const char *const sequences[] = {
		[STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",
		[STYLE_RED] = "\033[31m",  [STYLE_GREEN] = "\033[32m", [STYLE_YELLOW] = "\033[33m",
		[STYLE_CYAN] = "\033[36m",
	};

	return terminal->colour ? sequences[style] : "";
}

void terminal_add_styled(struct text *out, const struct terminal *terminal, enum style style,
			 const char *escaped)
{
	if (style == STYLE_PLAIN)
		text_add(out, escaped);
	else
		text_printf(out, "%s%s%s", terminal_style(terminal, style), escaped,
			    terminal_style(terminal, STYLE_PLAIN));
}

static size_t next_width(const char **at, const char *end)
{
	uint32_t character = utf8_next(at, end);
	int width = character < 0x80 ? 1 : wcwidth((wchar_t)character);

	return width < 0 ? 1 : width;
}

size_t terminal_width(const char *escaped)
{
	const char *end = escaped + strlen(escaped), *rest = utf8_skip_plain(escaped, end);
	size_t width = rest - escaped;

	while (rest < end)
		width += next_width(&rest, end);
	return width;
}

void terminal_fit(struct text *out, const char *string, size_t columns)
{
	size_t start = out->count;

	escape_terminal(out, string);
	if (!columns || terminal_width(out->items + start) <= columns)
		return;

	const char *ellipsis = columns > 3 ? "..." : "";
	const char *kept = out->items + start, *next = kept, *end = out->items + out->count;

	for (size_t width = strlen(ellipsis); (width += next_width(&next, end)) <= columns;)
		kept = next;
	text_truncate(out, kept - out->items);
	text_add(out, ellipsis);
}
