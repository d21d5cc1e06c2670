/* Writing JSON. */
#include "base/json.h"

#include <math.h>
#include <yajl/yajl_gen.h>

#include "base/escape.h"
#include "base/units.h"
#include "base/utf8.h"

struct json {
	yajl_gen generator;
	FILE *out;
	bool indent;
};

/* yajl escapes only C0 controls. What is escaped here can occur only inside a string. */
static void print_inert(void *context, const char *bytes, size_t size)
{
	FILE *out = context;
	const char *end = bytes + size, *unwritten = bytes;

	/* Most pieces are a comma, a quote or a bracket. */
	if (size == 1 && *bytes != '<' && (unsigned char)*bytes < 0x7f) {
		putc_unlocked(*bytes, out);
		return;
	}
	for (const char *start = bytes; bytes < end; start = bytes) {
		if (*bytes != '<' && (unsigned char)*bytes < 0x7f) {
			bytes++;
			continue;
		}

		uint32_t character = utf8_next(&bytes, end);

		if (character == '<' || utf8_is_control(character)) {
			fwrite_unlocked(unwritten, 1, start - unwritten, out);
			fprintf(out, "\\u%04x", character);
			unwritten = bytes;
		}
	}
	fwrite_unlocked(unwritten, 1, end - unwritten, out);
}

/* yajl refuses only calls that make no JSON, which is a bug in the caller. */
static void check(yajl_gen_status status)
{
	if (status != yajl_gen_status_ok)
		abort();
}

struct json *json_create(FILE *out, bool indent)
{
	struct json *json = NEW(struct json);

	*json = (struct json){ must_allocate(yajl_gen_alloc(NULL)), out, indent };
	yajl_gen_config(json->generator, yajl_gen_print_callback, print_inert, out);
	yajl_gen_config(json->generator, yajl_gen_beautify, (int)indent);
	yajl_gen_config(json->generator, yajl_gen_indent_string, "  ");
	return json;
}

void json_destroy(struct json *json)
{
	yajl_gen_free(json->generator);
	free(json);
}

void json_begin_object(struct json *json)
{
	check(yajl_gen_map_open(json->generator));
}

void json_end_object(struct json *json)
{
	check(yajl_gen_map_close(json->generator));
}

void json_begin_array(struct json *json)
{
	check(yajl_gen_array_open(json->generator));
}

void json_end_array(struct json *json)
{
	check(yajl_gen_array_close(json->generator));
}

void json_string(struct json *json, const char *string)
{
	AUTO_TEXT struct text repaired = {};

	if (!string) {
		check(yajl_gen_null(json->generator));
		return;
	}
	if (!utf8_valid(string, strlen(string))) {
		escape_utf8(&repaired, string);
		string = text_string(&repaired);
	}
	check(yajl_gen_string(json->generator, (const unsigned char *)string, strlen(string)));
}

void json_int(struct json *json, int64_t value)
{
	/* yajl_gen_integer goes through sprintf, which is several times slower. */
	struct figure digits = format_integer(value);

	check(known(value) ? yajl_gen_number(json->generator, digits.text, strlen(digits.text)) :
			     yajl_gen_null(json->generator));
}

void json_real(struct json *json, double value)
{
	/* yajl's own 20 digits would show the binary rounding of every fraction. */
	char digits[32];
	int length = snprintf(digits, sizeof(digits), "%.15g", value);

	check(isfinite(value) ? yajl_gen_number(json->generator, digits, length) :
				yajl_gen_null(json->generator));
}

void json_bool(struct json *json, bool value)
{
	check(yajl_gen_bool(json->generator, value));
}

void json_string_field(struct json *json, const char *key, const char *string)
{
	json_string(json, key);
	json_string(json, string);
}

void json_int_field(struct json *json, const char *key, int64_t value)
{
	json_string(json, key);
	json_int(json, value);
}

void json_real_field(struct json *json, const char *key, double value)
{
	json_string(json, key);
	json_real(json, value);
}

void json_bool_field(struct json *json, const char *key, bool value)
{
	json_string(json, key);
	json_bool(json, value);
}

void json_end_line(struct json *json)
{
	/* When it indents, yajl has ended the line already. */
	yajl_gen_reset(json->generator, json->indent ? NULL : "\n");
}
