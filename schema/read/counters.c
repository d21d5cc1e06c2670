/* Loading event counts. */
#include "schema/read/counters.h"

#include "schema/read/scan.h"

/* Each counter costs an array, so a damaged file must not decide how many there are. */
#define MAX_COUNTERS 64

static void add_counter(struct counters *counters, const char *name, uint32_t process_count)
{
	int64_t *values = xcalloc((size_t)process_count + 1, sizeof(*values));

	for (size_t id = 0; id <= process_count; id++)
		values[id] = UNKNOWN;
	vec_push(&counters->all, (struct counter){ name, values });
}

struct loader {
	struct db *db;
	struct counters *counters;
	uint32_t process_count;
	int64_t room; /* for further values, before their sum could overflow */
};

static struct error *load_row(void *context, const int64_t *row)
{
	struct loader *loader = context;
	struct counters *counters = loader->counters;
	int64_t id = row[0], value = row[2];
	const char *name = db_string(loader->db, row[1]);

	if (id <= 0 || id > loader->process_count || !name || value < 0 || value > loader->room)
		return NULL;
	loader->room -= value;

	const struct dict_entry *entry = dict_at_string(&counters->names, name);

	if (entry->index == MAX_COUNTERS)
		return db_damaged(loader->db, "it has too many counters");
	if (entry->index == counters->all.count)
		add_counter(counters, entry->key, loader->process_count);

	struct counter *counter = &counters->all.items[entry->index];

	counter->values[id] = known_sum(counter->values[id], value);
	counter->scaled |= row[3] > 0;
	return NULL;
}

struct error *counters_load(struct db *db, uint32_t process_count, struct counters *counters)
{
	return db_scan_integers(db, "counter", "process_id, name_id, value, scaled", load_row,
				&(struct loader){ db, counters, process_count, INT64_MAX / 2 });
}

void counters_deinit(struct counters *counters)
{
	vec_for_each(counter, &counters->all)
		free(counter->values);
	vec_deinit(&counters->all);
	dict_deinit(&counters->names);
}

const struct counter *counters_find(const struct counters *counters, const char *name)
{
	const struct dict_entry *entry = dict_find_string(&counters->names, name);

	return entry ? &counters->all.items[entry->index] : NULL;
}
