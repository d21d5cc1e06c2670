/* Dependencies that show in file accesses: one step reads what another last wrote. */
#include "analyze/graph/accesses.h"
#include "analyze/graph/edges.h"

struct error *edges_from_files(struct graph *graph)
{
	AUTO_ACCESSES struct accesses accesses = {};

	TRY(accesses_read(graph->steps.scope, &accesses));

	AUTO_FREE uint32_t *writers = xcalloc(accesses_file_count(&accesses) + 1, sizeof(*writers));

	vec_for_each(access, &accesses.list) {
		uint32_t *writer_id = &writers[access->file];

		if (access->kind != FILE_READ)
			*writer_id = access_writes(access) ? access->process_id : 0;
		else if (*writer_id)
			graph_link(graph, *writer_id, access->process_id,
				   accesses_path(&accesses, access->file), EDGE_FILE);
	}
	return NULL;
}
