/* The tables of the files report. Each counts only the accesses of selected processes. */
#pragma once

#include "analyze/graph/accesses.h"
#include "analyze/graph/steps.h"
#include "base/table.h"

struct file_choice {
	bool headers; /* only those */
	bool system; /* also the files of the system and its toolchains */
	int64_t limit; /* of the rows to be printed, or 0: naming the writers of the rest is slow */
};

/* One row for each file, by the falling CPU time of what touching it would run again. */
struct table *files_table(const struct steps *steps, const struct accesses *accesses,
			  struct file_choice choice);

/* One row for each access to the files whose paths end with the names in `path`. */
struct error *file_accesses_table(const struct steps *steps, const struct accesses *accesses,
				  const char *path, struct table **out);

/* One row for each step that read a file before the step that writes it had finished. */
struct table *races_table(const struct steps *steps, const struct accesses *accesses);

static inline bool access_selected(const struct steps *steps, const struct access *access)
{
	const struct selection *selection = &steps->scope->selection;

	return access->time_ns >= selection->from_ns && access->time_ns <= selection->to_ns &&
	       selection_has(selection, access->process_id);
}
