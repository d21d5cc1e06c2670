/* Parsing and printing figures with units. */
#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "base/text.h"

struct unit {
	const char *suffix;
	int64_t scale;
};

static bool parse_scaled(const char *string, const struct unit *units, int64_t *value)
{
	char *suffix;
	double number = strtod(string, &suffix);

	/* strtod alone would also take signs, spaces, "inf" and hexadecimal. */
	if (suffix == string || suffix != string + strspn(string, "0123456789."))
		return false;
	for (; units->suffix; units++) {
		if (!strcasecmp(suffix, units->suffix) && number * (double)units->scale < 0x1p62) {
			*value = llround(number * (double)units->scale);
			return true;
		}
	}
	return false;
}

struct error *parse_duration(const char *option, const char *string, int64_t *ns)
{
	static const struct unit units[] = {
		{ "", NS_PER_S },
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_S },
		{ "m", 60 * NS_PER_S },
		{ "min", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S },
		{},
	};

	if (parse_scaled(string, units, ns))
		return NULL;
	return error_usage("%s takes a duration such as 500ms, 10s or 2m, not '%s'", option,
			   string);
}

struct error *parse_size(const char *option, const char *string, int64_t *bytes)
{
	static const struct unit units[] = {
		{ "", 1 },	     { "B", 1 },	   { "K", KIB },
		{ "KB", KIB },	     { "KiB", KIB },	   { "M", MIB },
		{ "MB", MIB },	     { "MiB", MIB },	   { "G", GIB },
		{ "GB", GIB },	     { "GiB", GIB },	   { "T", KIB * GIB },
		{ "TB", KIB * GIB }, { "TiB", KIB * GIB }, {},
	};

	if (parse_scaled(string, units, bytes))
		return NULL;
	return error_usage("%s takes a size such as 8192, 32K or 4G, not '%s'", option, string);
}

struct error *parse_integer(const char *option, const char *string, int64_t min, int64_t max,
			    int64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoll(string, &end, 10);
	if (!errno && end != string && !*end && *value >= min && *value <= max)
		return NULL;
	return error_usage("%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
			   option, min, max, string);
}

struct error *parse_choice(const char *option, const char *string, const char *const *names,
			   size_t count, int *index)
{
	AUTO_TEXT struct text choices = {};

	*index = string_index(string, names, count);
	if (*index >= 0)
		return NULL;
	for (size_t i = 0; i < count; i++)
		text_printf(&choices, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", names[i]);
	return error_usage("%s takes %s, not '%s'", option, text_string(&choices), string);
}

struct figure figure_printf(const char *format, ...)
{
	struct figure figure;
	va_list args;

	va_start(args, format);
	vsnprintf(figure.text, sizeof(figure.text), format, args);
	va_end(args);
	return figure;
}

static const struct figure unknown_figure = { "-" };

/* Writes digits backwards from `end`, at least `least` of them. Returns where they start. */
static char *put_digits(char *end, uint64_t number, int least)
{
	for (; number || least > 0; number /= 10, least--)
		*--end = (char)('0' + number % 10);
	return end;
}

static struct figure figure_of(const char *start, const char *end)
{
	struct figure figure = {};

	memcpy(figure.text, start, end - start);
	return figure;
}

struct figure format_integer(int64_t value)
{
	char digits[sizeof(struct figure)], *end = digits + sizeof(digits);

	if (!known(value))
		return unknown_figure;

	char *start = put_digits(end, imaxabs(value), 1);

	if (value < 0)
		*--start = '-';
	return figure_of(start, end);
}

/* A tree has several on each line, and printf takes ten times as long. It is left the odd cases. */
struct figure format_seconds(int64_t ns)
{
	const int64_t hundredth_ns = NS_PER_S / 100;
	char digits[sizeof(struct figure)], *end = digits + sizeof(digits);

	if (!known(ns))
		return unknown_figure;
	if (ns < 0 || ns % hundredth_ns == hundredth_ns / 2)
		return figure_printf("%.2f", (double)ns / NS_PER_S);

	uint64_t hundredths = ((uint64_t)ns + hundredth_ns / 2) / hundredth_ns;
	char *point = put_digits(end, hundredths % 100, 2) - 1;

	*point = '.';
	return figure_of(put_digits(point, hundredths / 100, 1), end);
}

struct figure format_duration(int64_t ns)
{
	if (!known(ns))
		return unknown_figure;

	int64_t size = imaxabs(ns), seconds = size / NS_PER_S;

	if (size < NS_PER_MS)
		return figure_printf("%" PRId64 " us", ns / NS_PER_US);
	if (size < NS_PER_S)
		return figure_printf("%.*f ms", size < 10 * NS_PER_MS, (double)ns / NS_PER_MS);
	if (seconds < 120)
		return figure_printf("%s s", format_seconds(ns).text);
	return figure_printf("%s%" PRId64 " min %02" PRId64 " s", ns < 0 ? "-" : "", seconds / 60,
			     seconds % 60);
}

struct figure format_size(int64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	double scaled = (double)bytes;
	size_t unit = 0;

	if (!known(bytes))
		return unknown_figure;
	for (; fabs(scaled) >= KIB && unit + 1 < ARRAY_SIZE(units); unit++)
		scaled /= KIB;
	return figure_printf("%.*f %s", unit && fabs(scaled) < 9.95, scaled, units[unit]);
}

struct figure format_count(int64_t count)
{
	if (!known(count))
		return unknown_figure;
	if (imaxabs(count) < 1000)
		return format_integer(count);
	return figure_printf("%s,%03d", format_count(count / 1000).text, abs((int)(count % 1000)));
}

struct figure format_share_down(int64_t part, int64_t whole)
{
	if (!known(part) || whole <= 0)
		return unknown_figure;
	if (part >= whole)
		return figure_printf("100%%");

	int per_mille = (int)((__int128)MAX(part, 0) * 1000 / whole);

	return figure_printf("%d.%d%%", per_mille / 10, per_mille % 10);
}
