/* The rows of the table file_fact: the evidence of why each step of a build ran. */
#pragma once

#include "base/units.h"

/* A file's times come from a clock that may be this far behind. */
#define FILE_CLOCK_TICK_NS (10 * NS_PER_MS)

/* These values are stored. */
enum fact_kind {
	/* About an output. */
	FACT_EXISTED, /* it was there before its step ran */
	FACT_MISSING, /* it was not */
	FACT_MADE, /* it was there afterwards */
	FACT_NOT_MADE, /* it was not */
	FACT_PHONY, /* the makefile says that it is no file */
	FACT_NEW_COMMAND, /* ninja's log says that another command made it */
	FACT_UNLOGGED, /* ninja's log does not have it */

	/* About an output and one of its inputs. */
	FACT_NEWER, /* the input is newer than the output was */
	FACT_ABSENT, /* the input is no file: a phony target, or a header that has been deleted */
	FACT_ALSO_MADE, /* the "input" is another output of the same step */

	/* About an input alone, once for each version of it. */
	FACT_CONTENTS,
	FACT_KIND_COUNT
};

struct fact_row {
	uint32_t process_id, output_id, input_id;
	enum fact_kind kind;
	int64_t modified_ns, hash; /* either may be UNKNOWN */
};
