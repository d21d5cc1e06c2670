/*
 * Whether a compiler cache had the result. It tells nobody, but after a miss the compiler runs: as
 * a child of ccache, or as a child of sccache's server. A zeroed struct is ready for use.
 */
#pragma once

#include "tracer/model/process.h"

struct caches {
	struct map requests; /* by the id of the process that asked */
	struct map waiting; /* the same, for the clients that now wait for a server */
	struct map servers; /* has the id of each process of a server */
};

void caches_deinit(struct caches *caches);

void caches_see_fork(struct caches *caches, const struct process *process);
void caches_see_exit(struct caches *caches, const struct process *process);
void caches_forget(struct caches *caches, uint32_t process_id);

/*
 * Call it when an exec has been described. If a server started the process, returns the id of the
 * client that it works for, if only one fits; otherwise 0.
 */
uint32_t caches_see_exec(struct caches *caches, const struct process *process);

/* Whether it is a server, whose work is for no one step. */
bool caches_is_server(const struct caches *caches, uint32_t process_id);

/* Known only for a compile that has succeeded, and whose every child was seen. */
enum cache_result caches_result(const struct caches *caches, const struct process *process);
