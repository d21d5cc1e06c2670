/* The layout of packed facts. They never leave the recorder's memory. */
#include "tracer/evidence/facts.h"

static void add_string(struct text *bytes, const char *string)
{
	text_add(bytes, string ?: "");
	text_append(bytes, "", 1);
}

static const char *take_path(struct cursor *facts)
{
	const char *path = cursor_string(facts);

	return path && *path ? path : NULL;
}

void facts_add(struct text *facts, struct fact fact)
{
	const int64_t figures[] = { fact.kind, fact.modified_ns, fact.hash, fact.changed_ns };

	text_append(facts, figures, sizeof(figures));
	add_string(facts, fact.output);
	add_string(facts, fact.input);
}

bool facts_next(struct cursor *facts, struct fact *fact)
{
	fact->kind = cursor_read(facts, int64_t);
	fact->modified_ns = cursor_read(facts, int64_t);
	fact->hash = cursor_read(facts, int64_t);
	fact->changed_ns = cursor_read(facts, int64_t);
	fact->output = take_path(facts);
	fact->input = take_path(facts);
	return !facts->overrun;
}

void facts_begin(struct text *bytes, const struct process_rights *rights, const char *log_directory,
		 const char *log)
{
	text_truncate(bytes, 0);
	text_append(bytes, rights, sizeof(*rights));
	add_string(bytes, log_directory);
	add_string(bytes, log);
}

struct posted_facts facts_unpack(const void *bytes, size_t size)
{
	struct posted_facts posted = { .facts = cursor_over(bytes, size) };

	cursor_copy(&posted.facts, &posted.rights, sizeof(posted.rights));
	posted.log_directory = cursor_string(&posted.facts);
	posted.log = cursor_string(&posted.facts);
	return posted;
}
