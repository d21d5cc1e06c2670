/* Parsing Chrome's trace format, as far as clang uses it. */
#include "tracer/probe/clang/spans.h"

#include <yajl/yajl_parse.h>

#define MAX_US (INT64_C(1) << 40)
#define MAX_DETAIL_BYTES 65536

/* How many objects enclose the keys of an event: the whole, and the event. */
#define EVENT_DEPTH 2

enum key { KEY_NAME, KEY_PHASE, KEY_DETAIL, KEY_START, KEY_DURATION, KEY_PID, KEY_COUNT };
static const char *const key_names[] = { "name", "ph", "detail", "ts", "dur", "pid" };

struct parser {
	struct clang_trace *trace;
	size_t depth;
	enum key key; /* KEY_COUNT for any other */
	struct clang_span span; /* of the event being read */
	int64_t duration_us;
	char phase;
};

static int on_key(void *context, const unsigned char *key, size_t size)
{
	struct parser *parser = context;

	for (parser->key = 0; parser->key < KEY_COUNT; parser->key++)
		if (strlen(key_names[parser->key]) == size &&
		    !memcmp(key, key_names[parser->key], size))
			break;
	return true;
}

static int on_string(void *context, const unsigned char *string, size_t size)
{
	struct parser *parser = context;
	struct dict *strings = &parser->trace->strings;

	if (parser->key == KEY_PHASE && size)
		parser->phase = (char)*string;
	else if (parser->key == KEY_NAME)
		parser->span.name = dict_at(strings, string, size)->key;
	else if (parser->key == KEY_DETAIL && size <= MAX_DETAIL_BYTES)
		parser->span.detail = dict_at(strings, string, size)->key;
	return true;
}

static int on_integer(void *context, long long number)
{
	struct parser *parser = context;
	int64_t bounded = MIN(MAX(number, 0), MAX_US);

	if (parser->key == KEY_START)
		parser->span.start_us = bounded;
	else if (parser->key == KEY_DURATION)
		parser->duration_us = bounded;
	else if (parser->key == KEY_PID)
		parser->trace->pid = number;
	return true;
}

static int on_object_start(void *context)
{
	struct parser *parser = context;

	if (++parser->depth == EVENT_DEPTH)
		*parser =
			(struct parser){ parser->trace, EVENT_DEPTH, KEY_COUNT, { 0, 0, "", "" } };
	return true;
}

/* Since clang 19, a header is a "b" event that its "e" event follows at once, and not an "X". */
static int on_object_end(void *context)
{
	struct parser *parser = context;
	struct clang_trace *trace = parser->trace;

	if (parser->depth-- != EVENT_DEPTH || starts_with(parser->span.name, "Total "))
		return true;
	parser->span.end_us = parser->span.start_us + parser->duration_us;
	if (parser->phase == 'X' || parser->phase == 'b')
		vec_push(&trace->spans, parser->span);
	else if (parser->phase == 'e' && trace->spans.count)
		vec_last(&trace->spans).end_us = parser->span.start_us;
	return true;
}

static int compare_spans(const void *a, const void *b)
{
	const struct clang_span *left = a, *right = b;

	return COMPARE(left->start_us, right->start_us) ?: COMPARE(right->end_us, left->end_us);
}

bool clang_trace_parse(const char *json, size_t size, struct clang_trace *trace)
{
	static const yajl_callbacks callbacks = {
		.yajl_integer = on_integer,
		.yajl_string = on_string,
		.yajl_start_map = on_object_start,
		.yajl_map_key = on_key,
		.yajl_end_map = on_object_end,
	};
	struct parser parser = { trace, .key = KEY_COUNT };
	yajl_handle handle = must_allocate(yajl_alloc(&callbacks, NULL, &parser));

	yajl_config(handle, yajl_dont_validate_strings, 1);

	bool valid = yajl_parse(handle, (const unsigned char *)json, size) == yajl_status_ok &&
		     yajl_complete_parse(handle) == yajl_status_ok;

	yajl_free(handle);
	vec_sort(&trace->spans, compare_spans);
	return valid;
}

void clang_trace_deinit(struct clang_trace *trace)
{
	vec_deinit(&trace->spans);
	dict_deinit(&trace->strings);
}
