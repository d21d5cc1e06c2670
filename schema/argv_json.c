/* The `argv` column of a command. */
#include "schema/argv_json.h"

#include "base/alloc.h"
#include "base/escape.h"
#include "base/json.h"

char *argv_as_json(const char *argv_raw, size_t size)
{
	char *array;
	size_t length;
	FILE *stream = must_allocate(open_memstream(&array, &length));
	struct json *json = json_create(stream, false);

	json_begin_array(json);
	argv_for_each(argument, argv_raw, size)
		json_string(json, argument);
	json_end_array(json);
	json_destroy(json);
	fclose(stream);
	return array;
}
