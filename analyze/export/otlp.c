/*
 * A trace in the JSON encoding of OpenTelemetry's protocol: a span for each step, under a span for
 * each make or script that led to it. Ids follow from the run's, so a second export repeats them.
 */
#include "analyze/export/export.h"

#include <inttypes.h>
#include <xxhash.h>

#include "analyze/graph/failures.h"
#include "analyze/rerun/environment.h"
#include "base/json.h"
#include "base/program.h"
#include "base/status.h"
#include "toolchain/environment.h"

#define TRACE_ID_DIGITS 32
#define SPAN_ID_DIGITS 16
#define HEX_DIGITS "0123456789abcdef"

/* From opentelemetry/proto/trace/v1/trace.proto. */
enum { SPAN_KIND_INTERNAL = 1, STATUS_CODE_ERROR = 2 };

struct span {
	bool wanted;
	uint32_t failed_id; /* the process in it whose end made the build fail, or 0 */
};

struct trace {
	const struct scope *scope;
	const struct steps *steps;
	struct json *json;
	struct span *spans; /* by the id of the first process */
	int64_t start_unix_ns;
	char id[TRACE_ID_DIGITS + 1];
	char job_span_id[SPAN_ID_DIGITS + 1]; /* empty if the job has no trace */
};

static bool is_id(const char *at, size_t digits)
{
	return strspn(at, HEX_DIGITS) == digits && strspn(at, "0") < digits && at[digits] == '-';
}

/* VERSION-TRACE-SPAN-FLAGS, as in https://www.w3.org/TR/trace-context/. Later versions may go on.
 */
static bool join_trace(struct trace *trace, const char *parent)
{
	parent += strspn(parent, " \t");
	if (strspn(parent, HEX_DIGITS) != 2 || parent[2] != '-' || starts_with(parent, "ff"))
		return false;

	const char *trace_id = parent + 3;

	if (!is_id(trace_id, TRACE_ID_DIGITS))
		return false;

	const char *span_id = trace_id + TRACE_ID_DIGITS + 1;

	if (!is_id(span_id, SPAN_ID_DIGITS))
		return false;

	const char *flags = span_id + SPAN_ID_DIGITS + 1;

	if (strspn(flags, HEX_DIGITS) != 2 || (flags[2 + strspn(flags + 2, " \t\r\n")] &&
					       (starts_with(parent, "00") || flags[2] != '-')))
		return false;
	memcpy(trace->id, trace_id, TRACE_ID_DIGITS);
	memcpy(trace->job_span_id, span_id, SPAN_ID_DIGITS);
	return true;
}

/* The job in which the build ran counts before the one in which it is exported. */
static void choose_trace(struct trace *trace)
{
	const char *run_id = trace->scope->run->run_id ?: "";
	XXH128_hash_t hash = XXH3_128bits(run_id, strlen(run_id));
	AUTO_FREE char *recorded = environment_at_start(trace->scope->forest, TRACE_VARIABLE);
	const char *parent = recorded && *recorded ? recorded : getenv(TRACE_VARIABLE);

	snprintf(trace->id, sizeof(trace->id), "%016" PRIx64 "%016" PRIx64, hash.high64,
		 hash.low64);
	if (parent && *parent && !join_trace(trace, parent))
		program_note("%s is not valid, so the spans form a trace of their own: %s",
			     TRACE_VARIABLE, parent);
}

/* The process that stands for the span of which a process is part. */
static uint32_t span_of(const struct steps *steps, uint32_t id)
{
	return id ? steps->places[steps->places[id].step_id].first_line_id : 0;
}

static uint32_t parent_span(const struct steps *steps, uint32_t id)
{
	return span_of(steps, steps->places[id].parent_id);
}

/* A span needs all those above it. */
static void choose_spans(struct trace *trace)
{
	forest_for_each(process, trace->scope->forest)
		if (selection_has(&trace->scope->selection, process->id))
			for (uint32_t id = span_of(trace->steps, process->id);
			     id && !TAKE(trace->spans[id].wanted, true);)
				id = parent_span(trace->steps, id);
}

/* A configure check that fails is no error, and only has its exit code. */
static struct error *mark_failures(struct trace *trace)
{
	AUTO_FAILURES struct failures failures = {};

	TRY(failures_find(trace->steps, &failures));
	vec_for_each(failure, &failures.list)
		for (uint32_t id = span_of(trace->steps, failure->cause_id);
		     id && !trace->spans[id].failed_id; id = parent_span(trace->steps, id))
			trace->spans[id].failed_id = failure->cause_id;
	return NULL;
}

static void begin_list(struct json *json, const char *key)
{
	json_string(json, key);
	json_begin_array(json);
}

static void begin_member(struct json *json, const char *key)
{
	json_string(json, key);
	json_begin_object(json);
}

static void add_attribute(struct json *json, const char *key, const char *type, const char *value)
{
	json_begin_object(json);
	json_string_field(json, "key", key);
	begin_member(json, "value");
	json_string_field(json, type, value);
	json_end_object(json);
	json_end_object(json);
}

static void add_text(struct json *json, const char *key, const char *text)
{
	if (text)
		add_attribute(json, key, "stringValue", text);
}

/* The protocol writes numbers of 64 bits as strings. */
static void add_figure(struct json *json, const char *key, int64_t figure)
{
	char digits[sizeof("-9223372036854775808")];

	snprintf(digits, sizeof(digits), "%" PRId64, figure);
	if (known(figure))
		add_attribute(json, key, "intValue", digits);
}

static void add_time(const struct trace *trace, const char *key, int64_t time_ns)
{
	char digits[sizeof("18446744073709551615")];

	snprintf(digits, sizeof(digits), "%" PRIu64, (uint64_t)trace->start_unix_ns + time_ns);
	json_string_field(trace->json, key, digits);
}

static void add_span_id(const struct trace *trace, const char *key, uint32_t id)
{
	const char *run_id = trace->scope->run->run_id ?: "";
	char digits[SPAN_ID_DIGITS + 1];

	snprintf(digits, sizeof(digits), "%016" PRIx64,
		 (uint64_t)XXH3_64bits_withSeed(run_id, strlen(run_id), id) ?: 1);
	json_string_field(trace->json, key, digits);
}

static struct step_total total_of(const struct steps *steps, uint32_t id)
{
	if (!steps_is_driver(steps, id))
		return steps_total(steps, id);
	return (struct step_total){ id, .start_ns = steps_start_ns(steps, id),
				    .end_ns = steps_end_ns(steps, id),
				    .cpu_ns = steps->places[id].cpu_ns, .max_rss_bytes = UNKNOWN };
}

/* The line that ended a recipe. The recorder knows how the command ended even if no capture does.
 */
static struct process_row ending_of(const struct trace *trace, uint32_t id)
{
	const struct run_row *run = trace->scope->run;

	while (trace->steps->places[id].next_line_id)
		id = trace->steps->places[id].next_line_id;

	struct process_row last = trace->scope->forest->processes[id];

	if (id == 1 && !known(last.exit_code) && !known(last.signal)) {
		last.exit_code = run->exit_code;
		last.signal = run->signal;
	}
	return last;
}

static void write_attributes(const struct trace *trace, const struct step_total *total,
			     const struct process_row *ending)
{
	static const char *const results[] = { [CACHE_HIT] = "hit", [CACHE_MISS] = "miss" };
	const struct process_row *process = &trace->scope->forest->processes[total->main_id];
	struct db *db = trace->scope->db;
	struct json *json = trace->json;

	begin_list(json, "attributes");
	add_figure(json, "process.pid", process->pid);
	add_text(json, "process.executable.path", db_string(db, process->exe_id));
	add_text(json, "process.command_line", db_cmdline(db, process->command_id));
	add_text(json, "process.working_directory", db_string(db, process->cwd_id));
	add_figure(json, "process.exit.code", ending->exit_code);
	add_figure(json, "stackpulse.signal", ending->signal);
	add_text(json, "code.file.path", db_string(db, process->origin_file_id));
	add_figure(json, "code.line.number", process->origin_line ?: UNKNOWN);
	add_text(json, "stackpulse.tool", trace->scope->forest->tools[process->tool_id]);
	add_text(json, "stackpulse.target", steps_target(trace->steps, process->id));
	add_text(json, "stackpulse.source", steps_subject(trace->steps, process->id));
	add_text(json, "stackpulse.cache",
		 total->cache < ARRAY_SIZE(results) ? results[total->cache] : NULL);
	add_figure(json, "stackpulse.cpu_ns", total->cpu_ns);
	add_figure(json, "stackpulse.max_rss_bytes", total->max_rss_bytes);
	json_end_array(json);
}

static void write_status(const struct trace *trace, uint32_t failed_id,
			 const struct process_row *ending)
{
	const struct process_row *cause = failed_id == ending->id ?
						  ending :
						  &trace->scope->forest->processes[failed_id];
	AUTO_FREE char *message = xasprintf("%s: %s", steps_tool(trace->steps, failed_id),
					    format_status(cause->exit_code, cause->signal).text);

	begin_member(trace->json, "status");
	json_int_field(trace->json, "code", STATUS_CODE_ERROR);
	json_string_field(trace->json, "message", message);
	json_end_object(trace->json);
}

static void write_span(const struct trace *trace, uint32_t id)
{
	const struct step_total total = total_of(trace->steps, id);
	const struct process_row ending = ending_of(trace, id);
	uint32_t parent_id = parent_span(trace->steps, id), failed_id = trace->spans[id].failed_id;
	AUTO_FREE char *name = steps_name(trace->steps, total.main_id);
	struct json *json = trace->json;

	json_begin_object(json);
	json_string_field(json, "traceId", trace->id);
	add_span_id(trace, "spanId", id);
	if (parent_id)
		add_span_id(trace, "parentSpanId", parent_id);
	else if (*trace->job_span_id)
		json_string_field(json, "parentSpanId", trace->job_span_id);
	json_string_field(json, "name", name);
	json_int_field(json, "kind", SPAN_KIND_INTERNAL);
	add_time(trace, "startTimeUnixNano", total.start_ns);
	add_time(trace, "endTimeUnixNano", total.end_ns);
	write_attributes(trace, &total, &ending);
	/* A command that was stopped at its time limit has failed, with no step to blame. */
	if (failed_id || (!parent_id && process_failed(&ending)))
		write_status(trace, failed_id ?: ending.id, &ending);
	json_end_object(json);
}

static struct error *write_resource(const struct trace *trace)
{
	const struct run_row *run = trace->scope->run;
	const char *service = getenv("OTEL_SERVICE_NAME");
	AUTO_QUERY struct query labels = db_query(
		trace->scope->db,
		"SELECT 'stackpulse.label.' || name, max(value) FROM labels GROUP BY name");

	begin_member(trace->json, "resource");
	begin_list(trace->json, "attributes");
	add_text(trace->json, "service.name", service && *service ? service : "stackpulse");
	add_text(trace->json, "host.name", run->host);
	add_text(trace->json, "stackpulse.run_id", run->run_id);
	while (query_next(&labels))
		add_text(trace->json, query_text(&labels, 0) ?: "", query_text(&labels, 1));
	json_end_array(trace->json);
	json_end_object(trace->json);
	return query_error(&labels);
}

static void write_spans(const struct trace *trace)
{
	struct json *json = trace->json;

	begin_list(json, "scopeSpans");
	json_begin_object(json);
	begin_member(json, "scope");
	json_string_field(json, "name", "stackpulse");
	json_string_field(json, "version", STACKPULSE_VERSION);
	json_end_object(json);
	begin_list(json, "spans");
	forest_for_each(process, trace->scope->forest)
		if (trace->spans[process->id].wanted)
			write_span(trace, process->id);
	json_end_array(json);
	json_end_object(json);
	json_end_array(json);
}

struct error *export_otlp(const struct export_job *job)
{
	const struct scope *scope = job->scope;
	AUTO_FREE struct span *spans = xcalloc(scope->forest->process_count + 1, sizeof(*spans));
	AUTO_JSON struct json *json = json_create(job->out, false);
	AUTO_STEPS struct steps steps;
	struct trace trace = { scope, &steps, json, spans, export_start_unix_ns(scope->run) };

	steps_init(&steps, scope);
	if (!trace.start_unix_ns)
		program_note("%s does not say when it began, so the spans are dated 1970",
			     db_path(scope->db));
	choose_trace(&trace);
	choose_spans(&trace);
	TRY(mark_failures(&trace));
	json_begin_object(json);
	begin_list(json, "resourceSpans");
	json_begin_object(json);
	TRY(write_resource(&trace));
	write_spans(&trace);
	json_end_object(json);
	json_end_array(json);
	json_end_object(json);
	json_end_line(json);
	return db_lookup_error(scope->db);
}
