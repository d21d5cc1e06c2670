/* Listing the descriptors of processes. */
#include "tracer/wait/peers.h"

#include "tracer/procfs/descriptors.h"

void peers_deinit(struct peers *peers)
{
	vec_for_each(entry, &peers->by_target.entries) {
		peer_vec *list = (*entry)->value.pointer;

		vec_deinit(list);
		free(list);
	}
	dict_deinit(&peers->by_target);
	map_deinit(&peers->listed);
}

void peers_list(struct peers *peers, pid_t pid)
{
	AUTO_VEC int_vec fds = {};

	if (!map_at(&peers->listed, pid)->number++)
		procfs_descriptors(pid, &fds);
	vec_for_each(fd, &fds) {
		AUTO_FREE char *target = procfs_descriptor_target(pid, *fd);

		if (!target)
			continue;

		union map_value *list = &dict_at_string(&peers->by_target, target)->value;

		if (!list->pointer)
			list->pointer = NEW(peer_vec);
		vec_push((peer_vec *)list->pointer, (struct peer){ pid, *fd });
	}
}

void peers_list_all(struct peers *peers)
{
	AUTO_VEC pid_vec pids = {};

	if (!TAKE(peers->all_listed, true))
		procfs_processes(&pids);
	vec_for_each(pid, &pids)
		peers_list(peers, *pid);
}

const peer_vec *peers_of(const struct peers *peers, const char *target)
{
	static const peer_vec none;
	const struct dict_entry *entry = dict_find_string(&peers->by_target, target);

	return entry ? entry->value.pointer : &none;
}
