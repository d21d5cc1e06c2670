/* Adding to make's own verdicts what only the files can tell: their contents, and what was made. */
#include "toolchain/records/command_files.h"
#include "tracer/evidence/inquiry.h"

void inquire_into_make_inputs(struct inquiry *inquiry, struct task *task)
{
	struct cursor facts = task->posted.facts;

	for (struct fact fact; facts_next(&facts, &fact);) {
		if (fact.kind == FACT_CONTENTS)
			inquiry_add_contents(inquiry, task, fact.input);
		else
			facts_add(&task->found, fact);
	}
}

void inquire_into_make_outputs(struct inquiry *inquiry, struct task *task)
{
	struct cursor facts = task->posted.facts;

	for (struct fact fact; facts_next(&facts, &fact);)
		inquiry_add_result(inquiry, task, fact.output, file_is_source(fact.output));
}
