/* Reading stored diagnoses. */
#include "analyze/waits/stalls.h"

#include "base/map.h"
#include "schema/causes.h"
#include "schema/read/tables.h"

#define CULPRIT_ROW "\n" CULPRIT_MARK " "

/* The first pid in a headline, where it follows a name in parentheses; or 0. */
static unsigned long named_pid(const char *headline)
{
	for (const char *at = headline; (at = strstr(at, " (")); at++) {
		char *end;
		unsigned long pid = strtoul(at + strlen(" ("), &end, 10);

		if (pid && *end == ')')
			return pid;
	}
	return 0;
}

/* Of the marked processes, the one that the headline is about, or else the first. */
static uint32_t culprit_pid(const struct stall *stall)
{
	unsigned long named = named_pid(stall->headline), first = 0;

	for (const char *row = stall->details; (row = strstr(row, CULPRIT_ROW)); row++) {
		unsigned long pid = strtoul(row + strlen(CULPRIT_ROW), NULL, 10);

		if (pid == named)
			return (uint32_t)pid;
		first = first ?: pid;
	}
	return (uint32_t)first;
}

/* A pid may be used again, so each culprit is the last process to have had it by then. */
static void find_culprits(const struct forest *forest, stall_vec *stalls)
{
	AUTO(map_deinit) struct map by_pid = {};
	uint32_t next = 1;

	vec_for_each(stall, stalls) {
		for (; next <= forest->process_count &&
		       forest_start_ns(&forest->processes[next]) <= stall->time_ns;
		     next++)
			map_at(&by_pid, forest->processes[next].pid)->number = next;
		stall->process_id = (uint32_t)map_at(&by_pid, culprit_pid(stall))->number;
	}
}

struct error *stalls_load(const struct forest *forest, stall_vec *stalls)
{
	AUTO_VEC note_row_vec notes = {};

	TRY(notes_load(forest->db, &notes));
	vec_for_each(note, &notes) {
		if (!string_equal(note->kind, "stuck"))
			continue;

		const char *end = strchrnul(note->message, '\n');

		vec_push(stalls, (struct stall){ MAX(note->time_ns, 0),
						 xasprintf("%.*s", (int)(end - note->message),
							   note->message),
						 *end ? end + 1 : end });
	}
	find_culprits(forest, stalls);
	return NULL;
}

void stalls_deinit(stall_vec *stalls)
{
	vec_for_each(stall, stalls)
		free(stall->headline);
	vec_deinit(stalls);
}
