/* Which processes have a pipe or a file open. */
#pragma once

#include "base/dict.h"
#include "tracer/procfs/procfs.h"

struct peer {
	pid_t pid;
	int fd;
};

typedef VEC(struct peer) peer_vec;

/* The descriptors of some processes at one moment. A zeroed one is empty. */
struct peers {
	struct map listed; /* by pid */
	bool all_listed;
	struct dict by_target; /* a path, or a name such as "pipe:[812]" -> a peer_vec */
};

void peers_deinit(struct peers *peers);

/* Each does nothing for a process that is listed already. */
void peers_list(struct peers *peers, pid_t pid);
void peers_list_all(struct peers *peers);

/* Those among the listed processes, in the order of listing. It lasts until more are listed. */
const peer_vec *peers_of(const struct peers *peers, const char *target);
