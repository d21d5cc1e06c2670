/* The wording of coverage. */
#include "schema/coverage.h"

#include "base/units.h"

/* A lower share is coloured as a warning. */
#define GOOD_SHARE 0.95

struct phrases {
	struct text *out;
	struct terminal terminal;
	size_t count;
};

PRINTF_LIKE(3, 4)
static void add_phrase(struct phrases *phrases, enum style style, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *phrase = xvasprintf(format, args);
	va_end(args);
	text_add(phrases->out, phrases->count++ ? ", " : "");
	terminal_add_styled(phrases->out, &phrases->terminal, style, phrase);
}

static void add_share(struct phrases *phrases, int64_t part, int64_t whole, const char *of_what)
{
	if (whole)
		add_phrase(phrases,
			   (double)part < (double)whole * GOOD_SHARE ? STYLE_YELLOW : STYLE_PLAIN,
			   "%s %s", format_share_down(part, whole).text, of_what);
}

void coverage_describe(struct text *out, const struct coverage *coverage, const struct run_row *run,
		       const struct terminal *terminal)
{
	struct phrases phrases = { out, terminal ? *terminal : (struct terminal){} };

	add_share(&phrases, coverage->command_lines, coverage->processes, "of command lines");
	/* A proctree log has no sampler, not even "none". */
	if (run->sampler)
		add_phrase(&phrases, STYLE_PLAIN, "%s sample%s",
			   format_count(coverage->samples).text, plural(coverage->samples));
	add_share(&phrases, coverage->samples_by_end[STACK_COMPLETE],
		  coverage_user_stacks(coverage), "complete stacks");
	if (known(run->lost_records))
		add_phrase(&phrases, run->lost_records ? STYLE_RED : STYLE_PLAIN,
			   "%s record%s lost", format_count(run->lost_records).text,
			   plural(run->lost_records));
	if (coverage->partial)
		add_phrase(&phrases, STYLE_YELLOW, "%s partial process%s",
			   format_count(coverage->partial).text,
			   coverage->partial == 1 ? "" : "es");
}
