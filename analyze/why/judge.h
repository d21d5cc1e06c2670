/* Weighing the evidence about one job. */
#pragma once

#include "analyze/why/baseline.h"
#include "analyze/why/why.h"

struct judge {
	struct why *why; /* with the reasons and roots of all earlier jobs */
	const struct baseline *baseline; /* or NULL */
	struct map makers; /* by an interned path: the last of those jobs that made it */
	struct map namers; /* the same for the last to name it, of those that may write any file */
	path_vec *files_read; /* by job, from --files; or NULL */
	bool lost_log; /* so an output that ninja has not logged need not be new */
};

/* Fills in all of the reason but its root. */
struct reason judge_job(const struct judge *judge, const struct job *job);
