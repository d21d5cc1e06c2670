/* Comparing and hashing files, each as seldom as possible. */
#include "tracer/evidence/inquiry.h"

#include "toolchain/files.h"
#include "toolchain/records/command_files.h"
#include "toolchain/temporary.h"

/* Past this many paths the cache starts again, which costs only some repeated rows. */
#define MAX_REMEMBERED_PATHS 100000

void inquiry_begin_batch(struct inquiry *inquiry)
{
	dict_deinit(&inquiry->states);
	vec_deinit(&inquiry->state_list);
	if (inquiry->stored_contents.entries.count > MAX_REMEMBERED_PATHS)
		dict_deinit(&inquiry->stored_contents);
}

void inquiry_deinit(struct inquiry *inquiry)
{
	inquiry_begin_batch(inquiry);
	dict_deinit(&inquiry->stored_contents);
	dict_deinit(&inquiry->failed_outputs);
	dict_deinit(&inquiry->old_dates);
}

struct file_state inquiry_state(struct inquiry *inquiry, const struct task *task, const char *path)
{
	struct dict_entry *entry = dict_at_string(&inquiry->states, path);

	vec_resize(&inquiry->state_list, inquiry->states.entries.count);

	struct file_state *state = &inquiry->state_list.items[entry->index];

	/* The last task to ask may have had fewer rights. */
	if (state->presence == PRESENCE_UNKNOWN)
		*state = file_state_read(&task->posted.rights, path);
	inquiry->progress++;
	return *state;
}

/* Evidence is gathered a little after a step has ended, when a file may be another by now. */
static bool changed_afterwards(const struct task *task, const struct file_state *state)
{
	return state->changed_ns > task->end_ns + FILE_CLOCK_TICK_NS;
}

void inquiry_add_contents(struct inquiry *inquiry, struct task *task, const char *input)
{
	bool is_object = file_is_object(input) || file_is_compiled(input);

	if (is_object ? inquiry->has_old_object || !file_is_compiled(input) :
			file_is_system(input) || temporary_is_intermediate(input))
		return;

	struct file_state state = inquiry_state(inquiry, task, input);

	if (state.presence != PRESENCE_FILE || changed_afterwards(task, &state))
		return;
	if (is_object && state.modified_ns >= inquiry->start_ns - FILE_CLOCK_TICK_NS)
		return;
	inquiry->has_old_object |= is_object;

	int64_t *stored_ns = &dict_at_string(&inquiry->stored_contents, input)->value.number;

	if (TAKE(*stored_ns, state.changed_ns) == state.changed_ns)
		return;
	if (!is_object)
		file_state_hash(&task->posted.rights, input, &state);
	facts_add(&task->found,
		  (struct fact){ FACT_CONTENTS, NULL, input, state.modified_ns, state.hash });
}

void inquiry_compare(struct inquiry *inquiry, struct task *task, const char *output,
		     int64_t output_ns, const char *input)
{
	struct file_state state = inquiry_state(inquiry, task, input);

	if (file_exists(&state) && state.modified_ns > output_ns &&
	    !changed_afterwards(task, &state))
		facts_add(&task->found,
			  (struct fact){ FACT_NEWER, output, input, state.modified_ns, UNKNOWN });
}

void inquiry_add_result(struct inquiry *inquiry, struct task *task, const char *output, bool hash)
{
	struct file_state state = inquiry_state(inquiry, task, output);

	if (state.presence == PRESENCE_MISSING)
		facts_add(&task->found, fact_about(FACT_NOT_MADE, output, NULL));
	if (!file_exists(&state))
		return;
	if (changed_afterwards(task, &state))
		state.modified_ns = UNKNOWN;
	else if (hash)
		file_state_hash(&task->posted.rights, output, &state);
	facts_add(&task->found,
		  (struct fact){ FACT_MADE, output, NULL, state.modified_ns, state.hash });
}

void inquire_into_survey(struct inquiry *inquiry, struct task *task)
{
	struct cursor facts = task->posted.facts;

	for (struct fact fact; facts_next(&facts, &fact);) {
		if (!task_trusts(task, &fact))
			continue;
		if (fact.kind == FACT_EXISTED)
			dict_at_string(&inquiry->old_dates, fact.output)->value.number =
				fact.modified_ns;
		else
			facts_add(&task->found, fact);
	}
}
