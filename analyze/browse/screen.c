/* The terminal under ncurses. */
#include "analyze/browse/screen.h"

#include <signal.h>
#include <termios.h>
#include <wchar.h>

#include "base/escape.h"
#include "base/utf8.h"

#define DEFAULT_COLOUR (-1)
#define ESCAPE_DELAY_MS 50
#define MOUSE_OFF "\033[?1006;1000l"

struct colours {
	short text, ground;
};

#define TEXT(colour)                   \
	{                              \
		colour, DEFAULT_COLOUR \
	}
#define BOX(colour)        \
	{                  \
		16, colour \
	}
#define BASIC_BOX(colour)           \
	{                           \
		COLOR_BLACK, colour \
	}

/* Processes are blue and functions orange, which every kind of colour vision tells apart. */
static const struct {
	attr_t without_colour, with_colour;
	struct colours of_256, of_8;
} palette[INK_COUNT] = {
	[INK_STRONG] = { A_BOLD, A_BOLD },
	[INK_FAINT] = { A_DIM, 0, TEXT(244), TEXT(DEFAULT_COLOUR) },
	[INK_CURSOR] = { A_REVERSE | A_BOLD, A_REVERSE | A_BOLD },
	[INK_BANNER] = { A_REVERSE, 0, { 255, 24 }, { COLOR_WHITE, COLOR_BLUE } },
	[INK_KEY] = { A_BOLD, A_BOLD, TEXT(32), TEXT(COLOR_CYAN) },
	[INK_FAILURE] = { A_BOLD, A_BOLD, TEXT(160), TEXT(COLOR_RED) },
	[INK_MATCH] = { A_UNDERLINE | A_BOLD, 0, BOX(213), BASIC_BOX(COLOR_MAGENTA) },
	[INK_PROCESS_BAR] = { 0, 0, TEXT(32), TEXT(COLOR_CYAN) },
	[INK_FUNCTION_BAR] = { 0, 0, TEXT(172), TEXT(COLOR_YELLOW) },
	[INK_PROCESS_BOX] = { 0, 0, BOX(110), BASIC_BOX(COLOR_CYAN) },
	{ 0, 0, BOX(153), BASIC_BOX(COLOR_WHITE) },
	{ 0, 0, BOX(74), BASIC_BOX(COLOR_CYAN) },
	{ 0, 0, BOX(117), BASIC_BOX(COLOR_WHITE) },
	[INK_FUNCTION_BOX] = { 0, 0, BOX(215), BASIC_BOX(COLOR_YELLOW) },
	{ 0, 0, BOX(222), BASIC_BOX(COLOR_WHITE) },
	{ 0, 0, BOX(209), BASIC_BOX(COLOR_YELLOW) },
	{ 0, 0, BOX(223), BASIC_BOX(COLOR_WHITE) },
};

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGSEGV, SIGBUS,
				     SIGFPE, SIGILL, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU };

/* endwin is not safe in a signal handler, so what it would do is worked out beforehand. */
static struct {
	struct termios modes;
	char sequence[256];
	struct sigaction previous[NSIG];
} rescue;

static void restore_and_die(int number)
{
	ssize_t written = write(STDOUT_FILENO, rescue.sequence, strlen(rescue.sequence));

	(void)written;
	tcsetattr(STDIN_FILENO, TCSANOW, &rescue.modes);
	sigaction(number, &rescue.previous[number], NULL);
	raise(number);
}

static void catch_fatal_signals(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		int number = fatal_signals[i];

		sigaction(number, NULL, &rescue.previous[number]);
		if (rescue.previous[number].sa_handler != SIG_IGN)
			sigaction(number, &(struct sigaction){ .sa_handler = restore_and_die },
				  NULL);
	}
}

static void release_fatal_signals(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &rescue.previous[fatal_signals[i]], NULL);
}

static const char *capability(const char *name)
{
	return tigetstr(name) ?: "";
}

static void mix_inks(struct screen *screen)
{
	screen->colour &= has_colors() && start_color() == OK && use_default_colors() == OK;
	for (int ink = 0; ink < INK_COUNT; ink++) {
		struct colours pair = COLORS >= 256 ? palette[ink].of_256 : palette[ink].of_8;

		screen->inks[ink] = screen->colour ? palette[ink].with_colour :
						     palette[ink].without_colour;
		if (screen->colour && pair.text != pair.ground &&
		    init_pair(ink, pair.text, pair.ground) == OK)
			screen->inks[ink] |= COLOR_PAIR(ink);
	}
}

/* Flow control would swallow Ctrl-Q. Raw mode would also swallow Ctrl-C and Ctrl-Z. */
static void take_keyboard(void)
{
	struct termios modes;

	cbreak();
	noecho();
	nonl();
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	if (!tcgetattr(STDIN_FILENO, &modes)) {
		modes.c_iflag &= ~IXON;
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
		def_prog_mode();
	}
	mousemask(BUTTON1_PRESSED | BUTTON3_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
	mouseinterval(0);
}

struct error *screen_open(struct screen *screen)
{
	struct terminal terminal = terminal_of(stdout);

	*screen = (struct screen){ .colour = terminal.colour, .unicode = terminal.unicode };
	tcgetattr(STDIN_FILENO, &rescue.modes);
	catch_fatal_signals();
	screen->curses = newterm(NULL, stdout, stdin);
	if (!screen->curses || !*capability("cup")) {
		screen_close(screen);
		return error_remedy(
			error_new("cannot draw on a terminal of type '%s'", getenv("TERM") ?: ""),
			"set TERM, or print the tree with 'stackpulse-analyze profile --tree'");
	}
	snprintf(rescue.sequence, sizeof(rescue.sequence), "%s%s%s%s%s",
		 *capability("kmous") ? MOUSE_OFF : "", capability("sgr0"), capability("cnorm"),
		 capability("rmkx"), capability("rmcup"));
	take_keyboard();
	curs_set(0);
	mix_inks(screen);
	return NULL;
}

void screen_close(struct screen *screen)
{
	if (screen->curses) {
		endwin();
		delscreen(screen->curses);
	}
	release_fatal_signals();
}

/* Escapes, and replaces what the locale cannot show, whose width ncurses would decide. */
static void make_showable(struct text *out, const char *string)
{
	AUTO_TEXT struct text escaped = {};
	bool utf8 = terminal_locale_is_utf8();

	escape_terminal(&escaped, string);
	for (const char *at = text_string(&escaped), *end = at + escaped.count; at < end;) {
		const char *start = at;
		uint32_t character = utf8_next(&at, end);

		if (wcwidth((wchar_t)character) < 0 || (character >= 0x80 && !utf8))
			text_add_char(out, '?');
		else
			text_append(out, start, at - start);
	}
}

/* Returns how many bytes of a showable string fit in `*columns`, and sets that to their width. */
static size_t fitting_bytes(const char *string, const char *end, int *columns)
{
	const char *kept = string;
	int used = 0;

	for (const char *next = string; next < end; kept = next) {
		int width = wcwidth((wchar_t)utf8_next(&next, end));

		if (used + width > *columns)
			break;
		used += width;
	}
	*columns = used;
	return kept - string;
}

void pen_write(struct pen *pen, enum ink ink, const char *string)
{
	AUTO_TEXT struct text shown = {};
	int room = pen->end - pen->x, columns = room;

	if (room <= 0 || !*string)
		return;
	make_showable(&shown, string);

	const char *start = text_string(&shown), *end = start + shown.count;

	if (fitting_bytes(start, end, &columns) < shown.count) {
		bool marked = room > 2;

		columns = room - marked;
		text_truncate(&shown, fitting_bytes(start, end, &columns));
		if (marked)
			text_add(&shown, pen->screen->unicode ? "…" : "~");
		text_printf(&shown, "%*s", room - marked - columns, "");
		columns = room;
	}
	attrset(pen->screen->inks[ink]);
	mvaddstr(pen->y, pen->x, text_string(&shown));
	pen->x += columns;
}

void pen_printf(struct pen *pen, enum ink ink, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *string = xvasprintf(format, args);
	va_end(args);
	pen_write(pen, ink, string);
}

void pen_symbol(struct pen *pen, enum ink ink, const char *unicode, const char *ascii)
{
	pen_write(pen, ink, pen->screen->unicode ? unicode : ascii);
}

void pen_pad(struct pen *pen, enum ink ink, int x)
{
	pen_printf(pen, ink, "%*s", MAX(MIN(x, pen->end) - pen->x, 0), "");
}

void screen_wrap(const char *string, int columns, size_t max_lines, string_vec *lines)
{
	AUTO_TEXT struct text shown = {};

	make_showable(&shown, string);

	const char *at = text_string(&shown), *end = at + shown.count;

	do {
		int room = MAX(columns, 2);
		size_t size = --max_lines ? fitting_bytes(at, end, &room) : (size_t)(end - at);
		const char *space = at + size < end ? memrchr(at, ' ', size) : NULL;

		if (space && space > at + size / 2)
			size = space + 1 - at;
		vec_push(lines, xmemdup(at, size));
		at += size;
	} while (at < end);
}
