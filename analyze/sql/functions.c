/* REGEXP and median. */
#include "analyze/sql/functions.h"

#include "base/pattern.h"
#include "base/vec.h"

typedef VEC(double) double_vec;

static void regex_destroy(void *regex)
{
	regfree(regex);
	free(regex);
}

static regex_t *compile(sqlite3_context *call, const char *pattern)
{
	AUTO_FREE regex_t *regex = NEW(regex_t);
	struct error *error = pattern_compile(regex, pattern, REG_NOSUB, "REGEXP");

	if (!error)
		return TAKE_PTR(regex);
	sqlite3_result_error(call, error->message, -1);
	error_destroy(error);
	return NULL;
}

/* "TEXT REGEXP PATTERN" calls it with the pattern first. */
static void regexp(sqlite3_context *call, int count, sqlite3_value **values)
{
	const char *pattern = (const char *)sqlite3_value_text(values[0]);
	const char *text = (const char *)sqlite3_value_text(values[1]);
	regex_t *kept = sqlite3_get_auxdata(call, 0);
	regex_t *regex = kept || !pattern ? kept : compile(call, pattern);

	(void)count;
	if (regex && text)
		sqlite3_result_int(call, !regexec(regex, text, 0, NULL, 0));
	if (regex != kept)
		sqlite3_set_auxdata(call, 0, regex, regex_destroy);
}

static void median_step(sqlite3_context *call, int count, sqlite3_value **values)
{
	double_vec *numbers = sqlite3_aggregate_context(call, sizeof(*numbers));
	int type = sqlite3_value_numeric_type(values[0]);

	(void)count;
	if (!numbers)
		sqlite3_result_error_nomem(call);
	else if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
		vec_push(numbers, sqlite3_value_double(values[0]));
	else if (type != SQLITE_NULL)
		sqlite3_result_error(call, "median takes only numbers", -1);
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

static void median_end(sqlite3_context *call)
{
	double_vec *numbers = sqlite3_aggregate_context(call, 0);

	if (!numbers || !numbers->count)
		return;
	vec_sort(numbers, compare_numbers);
	sqlite3_result_double(call, numbers->items[(numbers->count - 1) / 2] / 2 +
					    numbers->items[numbers->count / 2] / 2);
	vec_deinit(numbers);
}

void sql_add_functions(sqlite3 *sqlite)
{
	int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;

	sqlite3_create_function(sqlite, "regexp", 2, flags, NULL, regexp, NULL, NULL);
	sqlite3_create_function(sqlite, "median", 1, flags, NULL, NULL, median_step, median_end);
}
