/* Dependencies that show in file accesses: one step reads what another last wrote. */
#include "analyze/graph/accesses.h"
#include "analyze/graph/edges.h"
#include "toolchain/files.h"

struct error *edges_from_files(struct graph *graph)
{
	AUTO_ACCESSES struct accesses accesses = {};

	TRY(accesses_read(graph->steps.scope, &accesses));

	/* By file: its last write so far, or NULL. */
	AUTO_FREE const struct access **writes = xcalloc(accesses_file_count(&accesses) + 1,
							 sizeof(const struct access *));

	vec_for_each(access, &accesses.list) {
		const struct access *write = writes[access->file];
		const char *path = accesses_path(&accesses, access->file);

		if (access->kind != FILE_READ)
			writes[access->file] = access_writes(access) ? access : NULL;
		else if (write)
			graph_link(graph,
				   (struct use){ write->process_id, access->process_id, path,
						 write->time_ns },
				   EDGE_FILE);
		if (access_writes(access) && !file_is_bookkeeping(path))
			graph->members[access->process_id].makes_file = true;
	}
	return NULL;
}
