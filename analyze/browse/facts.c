/* Lists of facts. */
#include "analyze/browse/facts.h"

void facts_add(fact_vec *facts, const char *label, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vec_push(facts, (struct fact){ label, xvasprintf(format, args) });
	va_end(args);
}

void facts_deinit(fact_vec *facts)
{
	vec_for_each(fact, facts)
		free(fact->value);
	vec_deinit(facts);
}
