/* Stepping through a trace, and naming the spans that are open at each step. */
#include "tracer/probe/clang/readings.h"

#include "base/path.h"
#include "base/units.h"
#include "schema/code_words.h"
#include "tracer/probe/cxx_name.h"
#include "tracer/symbol/demangle.h"

#define STEP_US 5000
#define MAX_STEPS 20000
#define MAX_OPEN_SPANS 128

/* The spans that are open at one time, from the outermost. */
struct moment {
	const struct clang_span *spans[MAX_OPEN_SPANS];
	size_t count;
};

static bool is_named(const struct clang_span *span, const char *name)
{
	return !strcmp(span->name, name);
}

static const struct clang_span *innermost(const struct moment *moment, const char *name)
{
	for (size_t i = moment->count; i--;)
		if (is_named(moment->spans[i], name))
			return moment->spans[i];
	return NULL;
}

/*
 * clang finds the system's headers by going up from the directory that it was started from. Where
 * that was /bin and clang lies in /usr, /bin is a link to /usr/bin.
 */
static void add_header(const struct probed_process *process, const char *name, struct text *reading)
{
	bool through_link = starts_with(name, "/bin/../") &&
			    starts_with(process->exe ?: "", "/usr/");
	AUTO_FREE char *path = through_link ? path_absolute("/usr", name + 1) :
					      path_absolute(process->cwd, name);

	if (path && *name && *name != '<')
		reading_add(reading, (struct reading_frame){ FRAME_HEADER, path, path });
}

static void add_front_end(const struct probed_process *process, const struct moment *moment,
			  struct text *reading)
{
	AUTO_TEXT struct text name = {};
	AUTO_FREE char *previous = NULL;

	for (size_t i = 0; i < moment->count; i++) {
		const struct clang_span *span = moment->spans[i];

		if (is_named(span, "Source"))
			add_header(process, span->detail, reading);
		if (!starts_with(span->name, "Instantiate"))
			continue;
		cxx_plain_name(&name, span->detail);
		if (!name.count || string_equal(previous, name.items))
			continue;
		reading_add(reading, (struct reading_frame){ FRAME_TEMPLATE, name.items });
		free(previous);
		previous = xstrdup(name.items);
	}
}

/* A symbol that cannot be demangled gives no frame. */
static void add_function(const char *symbol_or_name, struct text *reading)
{
	AUTO_FREE char *full = demangle(symbol_or_name);
	AUTO_TEXT struct text name = {};
	bool is_instance = cxx_plain_name(&name, full);

	if (!name.count || starts_with(full, "_Z") || ends_with(full, "..."))
		return;
	if (is_instance)
		reading_add(reading, (struct reading_frame){ FRAME_TEMPLATE, name.items });
	reading_add(reading, (struct reading_frame){ FRAME_FUNCTION, name.items });
}

/*
 * LLVM's older pass manager has spans for a function and for a pass, named in their details. The
 * newer one names a span after its pass, and gives what it runs on as the detail. In both, the
 * outermost detail names the module.
 */
static void add_back_end(const struct moment *moment, struct text *reading)
{
	const char *module = NULL, *function = NULL, *pass = NULL;
	bool in_back_end = false;

	for (size_t i = 0; i < moment->count; i++) {
		const struct clang_span *span = moment->spans[i];

		in_back_end |= is_named(span, "Backend");
		if (!in_back_end || !*span->detail)
			continue;
		module = module ?: span->detail;
		if (is_named(span, "RunPass") || is_named(span, "RunLoopPass")) {
			pass = span->detail;
			continue;
		}
		if (!function && strcmp(span->detail, module) && !strchr("[(<", *span->detail))
			function = span->detail;
		if (ends_with(span->name, "Pass"))
			pass = span->name;
	}
	if (function)
		add_function(function, reading);
	if (pass)
		reading_add(reading, (struct reading_frame){ FRAME_PASS, pass });
}

static void add_frames(const struct probed_process *process, const struct moment *moment,
		       struct text *reading)
{
	const struct clang_span *lowering = innermost(moment, "CodeGen Function");
	bool in_back_end = innermost(moment, "Backend");
	const char *stage = innermost(moment, "PerformPendingInstantiations") ? STAGE_DEFERRED :
										STAGE_PARSING;

	reading_add(reading,
		    (struct reading_frame){ FRAME_PASS,
					    in_back_end || lowering ? STAGE_GENERATING : stage });
	if (in_back_end)
		add_back_end(moment, reading);
	else if (lowering)
		add_function(lowering->detail, reading);
	else
		add_front_end(process, moment, reading);
}

/* `next` is the first span that has not been looked at. */
static void move_to(struct moment *moment, const struct clang_trace *trace, size_t *next,
		    int64_t time_us)
{
	size_t kept = 0;

	for (size_t i = 0; i < moment->count; i++)
		if (moment->spans[i]->end_us > time_us)
			moment->spans[kept++] = moment->spans[i];
	for (; *next < trace->spans.count && trace->spans.items[*next].start_us <= time_us; ++*next)
		if (trace->spans.items[*next].end_us > time_us && kept < MAX_OPEN_SPANS)
			moment->spans[kept++] = &trace->spans.items[*next];
	moment->count = kept;
}

void clang_post_readings(const struct probed_process *process, const struct clang_trace *trace,
			 double cpu_share)
{
	AUTO_TEXT struct text reading = {};
	struct moment moment = {};
	int64_t end_us = 0;
	size_t next = 0;

	vec_for_each(span, &trace->spans)
		end_us = MAX(end_us, span->end_us);

	int64_t step_us = MAX((int64_t)(STEP_US / MAX(cpu_share, 0.01)), end_us / MAX_STEPS);
	int64_t step_ns = step_us * NS_PER_US;

	for (int64_t time_us = step_us / 2; time_us + step_us / 2 < end_us; time_us += step_us) {
		move_to(&moment, trace, &next, time_us);
		reading_begin(&reading,
			      (struct reading_times){ process->exec_ns + time_us * NS_PER_US,
						      step_ns * cpu_share, step_ns });
		add_frames(process, &moment, &reading);
		probe_post(process, process->pid, &reading);
	}
}
