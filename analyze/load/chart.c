/* Drawing a chart with block characters, or with ASCII where those may not show. */
#include "analyze/load/chart.h"

#include <math.h>

#include "base/terminal.h"

#define ROWS 8
#define AXIS_WIDTH 10
#define DEFAULT_COLUMNS 80
#define TICK_SPACING 12

static const struct glyphs {
	const char *eighths[9], *shade, *side, *side_tick, *corner, *base, *base_tick;
} glyph_sets[] = {
	{ { " ", " ", ".", ".", ":", ":", "#", "#", "#" }, "~", "|", "+", "+", "-", "+" },
	{ { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }, "░", "│", "┤", "└", "─", "┬" },
};

size_t chart_width(void)
{
	return MAX((terminal_of(stdout).columns ?: DEFAULT_COLUMNS) - AXIS_WIDTH - 1, 10);
}

const char *chart_shade(void)
{
	return glyph_sets[terminal_of(stdout).unicode].shade;
}

/* `row` counts from 0 at the bottom. */
static const char *cell(const struct chart *chart, const struct glyphs *glyphs, size_t slice,
			int row)
{
	double height = chart->values[slice] / chart->top * ROWS - row;
	double above = chart->above ? chart->above[slice] / chart->top * ROWS : 0;

	if (height < 0.5 && height + above > 0.75)
		return glyphs->shade;
	return glyphs->eighths[lround(fmin(fmax(height, 0), 1) * 8)];
}

static void print_row(const struct chart *chart, const struct terminal *terminal, int row)
{
	const struct glyphs *glyphs = &glyph_sets[terminal->unicode];
	bool labelled = (row + 1) % (ROWS / 2) == 0;
	AUTO_TEXT struct text line = {};

	for (size_t slice = 0; slice < chart->slices->count; slice++)
		text_add(&line, cell(chart, glyphs, slice, row));
	while (line.count && vec_last(&line) == ' ')
		text_truncate(&line, line.count - 1);
	printf("%*s %s%s%s%s\n", AXIS_WIDTH - 2,
	       labelled ? chart->label(chart->top * (row + 1) / ROWS).text : "",
	       labelled ? glyphs->side_tick : glyphs->side, terminal_style(terminal, STYLE_CYAN),
	       text_string(&line), terminal_style(terminal, STYLE_PLAIN));
}

/* The least of 1, 2 and 5 times a power of ten that leaves room for a label. */
static double tick_interval_ns(const struct slices *slices)
{
	double least_ns = (double)slices->slice_ns * TICK_SPACING;
	double power = pow(10, floor(log10(least_ns)));

	return power * (least_ns <= 2 * power ? 2 : least_ns <= 5 * power ? 5 : 10);
}

static void print_time_axis(const struct slices *slices, const struct glyphs *glyphs)
{
	double interval_ns = tick_interval_ns(slices);
	double tick_ns = ceil(slices->from_ns / interval_ns) * interval_ns;
	bool seconds = slices->to_ns >= NS_PER_S;
	AUTO_TEXT struct text labels = {};

	printf("%*s%s", AXIS_WIDTH - 1, "", glyphs->corner);
	for (size_t slice = 0; slice < slices->count; slice++) {
		bool tick = tick_ns < slice_start_ns(slices, slice + 1);
		size_t column = AXIS_WIDTH + slice;

		fputs(tick ? glyphs->base_tick : glyphs->base, stdout);
		if (tick && column > labels.count && slice + TICK_SPACING / 2 < chart_width())
			text_printf(&labels, "%*s%g %s", (int)(column - labels.count), "",
				    tick_ns / (seconds ? NS_PER_S : NS_PER_MS),
				    seconds ? "s" : "ms");
		tick_ns += tick ? interval_ns : 0;
	}
	printf("\n%s\n", text_string(&labels));
}

void chart_print(const struct chart *chart)
{
	struct terminal terminal = terminal_of(stdout);

	for (int row = ROWS - 1; row >= 0; row--)
		print_row(chart, &terminal, row);
	print_time_axis(chart->slices, &glyph_sets[terminal.unicode]);
}
