/* Walking from jobs to the jobs that read their outputs. */
#include "analyze/files/rebuilds.h"

#include "toolchain/files.h"

struct rebuilds {
	const struct steps *steps;
	/* Each of the next three is by process id. */
	u32_vec *users; /* the later jobs that read what it wrote */
	struct rebuild *totals; /* from that job alone, once they are known; or else zero */
	uint32_t *last_walks; /* the number of the last walk that counted it */
	uint32_t walks;
	u32_vec pending;
};

/* Returns 0 for a driver above the jobs. */
static uint32_t job_of(const struct steps *steps, uint32_t id)
{
	const struct place *place = &steps->places[id];

	return place->job_id ?: steps_is_driver(steps, id) ? 0 : place->step_id;
}

struct rebuilds *rebuilds_create(const struct steps *steps, const struct accesses *accesses)
{
	size_t count = (size_t)steps->forest->process_count + 1;
	struct rebuilds *rebuilds = NEW(struct rebuilds);
	AUTO_FREE uint32_t *writers = xcalloc(accesses_file_count(accesses) + 1, sizeof(*writers));
	AUTO(map_deinit) struct map seen = {};

	*rebuilds = (struct rebuilds){ steps, xcalloc(count, sizeof(*rebuilds->users)),
				       xcalloc(count, sizeof(*rebuilds->totals)),
				       xcalloc(count, sizeof(*rebuilds->last_walks)) };
	vec_for_each(access, &accesses->list) {
		uint32_t id = job_of(steps, access->process_id);
		uint32_t writer_id = writers[access->file];

		if (access->kind != FILE_READ)
			writers[access->file] = access_writes(access) ? id : 0;
		else if (writer_id && id &&
			 selection_has(&steps->scope->selection, access->process_id) &&
			 steps_start_ns(steps, writer_id) < steps_start_ns(steps, id) &&
			 !file_is_bookkeeping(accesses_path(accesses, access->file)) &&
			 !map_at(&seen, map_pair(writer_id, id))->number++)
			vec_push(&rebuilds->users[writer_id], id);
	}
	return rebuilds;
}

void rebuilds_destroy(struct rebuilds *rebuilds)
{
	for (uint32_t id = 0; id <= rebuilds->steps->forest->process_count; id++)
		vec_deinit(&rebuilds->users[id]);
	free(rebuilds->users);
	free(rebuilds->totals);
	free(rebuilds->last_walks);
	vec_deinit(&rebuilds->pending);
	free(rebuilds);
}

static void reach(struct rebuilds *rebuilds, const u32_vec *process_ids)
{
	vec_for_each(process_id, process_ids) {
		uint32_t id = job_of(rebuilds->steps, *process_id);

		if (id && TAKE(rebuilds->last_walks[id], rebuilds->walks) != rebuilds->walks)
			vec_push(&rebuilds->pending, id);
	}
}

static struct rebuild walk(struct rebuilds *rebuilds, const u32_vec *process_ids)
{
	struct rebuild total = {};

	rebuilds->walks++;
	for (reach(rebuilds, process_ids); rebuilds->pending.count; total.jobs++) {
		uint32_t id = vec_pop(&rebuilds->pending);

		total.cpu_ns += rebuilds->steps->places[id].cpu_ns;
		reach(rebuilds, &rebuilds->users[id]);
	}
	return total;
}

/* Most files have one reader, and most jobs one user, so these totals are kept and added up. */
static struct rebuild from_one_job(struct rebuilds *rebuilds, uint32_t id)
{
	struct rebuild *totals = rebuilds->totals;
	AUTO_VEC u32_vec chain = {};

	for (; !totals[id].jobs && rebuilds->users[id].count == 1;
	     id = rebuilds->users[id].items[0])
		vec_push(&chain, id);
	if (!totals[id].jobs)
		totals[id] = walk(rebuilds, &(u32_vec){ &id, 1 });
	while (chain.count) {
		struct rebuild after = totals[id];

		id = vec_pop(&chain);
		totals[id] = (struct rebuild){ after.jobs + 1,
					       after.cpu_ns + rebuilds->steps->places[id].cpu_ns };
	}
	return totals[id];
}

struct rebuild rebuilds_from(struct rebuilds *rebuilds, const u32_vec *process_ids)
{
	uint32_t only_id = process_ids->count == 1 ?
				   job_of(rebuilds->steps, process_ids->items[0]) :
				   0;

	return only_id ? from_one_job(rebuilds, only_id) : walk(rebuilds, process_ids);
}
