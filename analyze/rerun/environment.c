/* Following the execs of a recording back to the command's, and adding up their changes. */
#include "analyze/rerun/environment.h"

#include "base/dict.h"
#include "base/escape.h"
#include "base/secrets/secrets.h"
#include "toolchain/environment.h"

struct environments {
	const struct forest *forest;
	uint32_t *last; /* by process id */
	/* By exec id: the one before it, and the nearest with changes, which may be itself. */
	uint32_t *previous, *changed;
};

/* The execs of process N are ids[starts[N]] up to ids[starts[N + 1]], in time order. */
struct exec_lists {
	uint32_t *starts, *ids;
};

static void exec_lists_deinit(struct exec_lists *lists)
{
	free(lists->starts);
	free(lists->ids);
}

static struct exec_lists list_execs(const struct forest *forest)
{
	struct exec_lists lists = { xcalloc((size_t)forest->process_count + 2, sizeof(uint32_t)),
				    xcalloc((size_t)forest->exec_count + 1, sizeof(uint32_t)) };

	for (uint32_t id = 1; id <= forest->exec_count; id++)
		lists.starts[forest->execs[id].process_id]++;
	for (uint32_t id = 1; id <= forest->process_count + 1; id++)
		lists.starts[id] += lists.starts[id - 1];
	for (uint32_t id = forest->exec_count; id; id--)
		lists.ids[--lists.starts[forest->execs[id].process_id]] = id;
	return lists;
}

/* What the parent was running when it forked. */
static uint32_t inherited_exec(const struct environments *environments,
			       const struct exec_lists *lists, const struct process_row *process)
{
	const struct exec_row *execs = environments->forest->execs;
	uint32_t parent_id = process->parent_id;
	uint32_t first = lists->starts[parent_id], low = first, high = lists->starts[parent_id + 1];

	if (!parent_id || low == high || !known(process->start_ns))
		return environments->last[parent_id];
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (execs[lists->ids[middle]].start_ns <= process->start_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low > first ? lists->ids[low - 1] : environments->previous[lists->ids[first]];
}

struct environments *environments_create(const struct forest *forest)
{
	struct environments *environments = NEW(struct environments);
	AUTO(exec_lists_deinit) struct exec_lists lists = list_execs(forest);
	uint32_t *previous = xcalloc((size_t)forest->exec_count + 1, sizeof(*previous));
	uint32_t *changed = xcalloc((size_t)forest->exec_count + 1, sizeof(*changed));
	uint32_t *last = xcalloc((size_t)forest->process_count + 1, sizeof(*last));

	*environments = (struct environments){ forest, last, previous, changed };
	forest_for_each(process, forest) {
		uint32_t before = inherited_exec(environments, &lists, process);

		for (uint32_t i = lists.starts[process->id]; i < lists.starts[process->id + 1];
		     i++) {
			uint32_t id = lists.ids[i];

			previous[id] = before;
			changed[id] = forest->execs[id].environment_id ? id : changed[before];
			before = id;
		}
		last[process->id] = before;
	}
	return environments;
}

void environments_destroy(struct environments *environments)
{
	free(environments->last);
	free(environments->previous);
	free(environments->changed);
	free(environments);
}

uint32_t environments_last_exec(const struct environments *environments, uint32_t process_id)
{
	return environments->last[process_id];
}

uint32_t environments_previous_exec(const struct environments *environments, uint32_t exec_id)
{
	return environments->previous[exec_id];
}

static size_t name_length(const char *entry)
{
	return strcspn(entry, "=");
}

static int compare_names(const void *a, const void *b)
{
	const char *left = *(char *const *)a, *right = *(char *const *)b;
	size_t left_length = name_length(left), right_length = name_length(right);

	return memcmp(left, right, MIN(left_length, right_length)) ?:
		       COMPARE(left_length, right_length);
}

/* Later changes come first, so a name that is already there stays as it is. */
static void add_changes(struct db *db, uint32_t command_id, struct dict *names, string_vec *out)
{
	struct argv changes = command_id ? db_argv(db, command_id) : (struct argv){ "" };

	argv_for_each(entry, changes.bytes, changes.size) {
		if (!name_length(entry) || variable_is_incidental(entry) ||
		    TAKE(dict_at(names, entry, name_length(entry))->value.number, true))
			continue;
		vec_push(out, xstrdup(entry));
		variable_drop_job_server(vec_last(out));
	}
}

void environments_of_exec(const struct environments *environments, uint32_t exec_id,
			  string_vec *out)
{
	const struct forest *forest = environments->forest;
	AUTO(dict_deinit) struct dict names = {};

	string_vec_deinit(out);
	add_changes(forest->db, forest->execs[exec_id].variables_id, &names, out);
	for (uint32_t id = environments->changed[exec_id]; id;
	     id = environments->changed[environments->previous[id]])
		add_changes(forest->db, forest->execs[id].environment_id, &names, out);
	vec_sort(out, compare_names);
}

void environments_of(const struct environments *environments, uint32_t process_id, string_vec *out)
{
	environments_of_exec(environments, environments->last[process_id], out);
}

char *environment_at_start(const struct forest *forest, const char *name)
{
	for (uint32_t id = 1; id <= forest->exec_count; id++) {
		if (!forest->execs[id].environment_id)
			continue;

		struct argv first = db_argv(forest->db, forest->execs[id].environment_id);

		argv_for_each(entry, first.bytes, first.size)
			if (starts_with(entry, name) && entry[strlen(name)] == '=')
				return xstrdup(entry + strlen(name) + 1);
		break;
	}
	return NULL;
}

/* Nobody expects a variable in a build's log, so its secrets are masked whatever the output. */
static void add_value(struct text *out, const char *entry)
{
	AUTO_SECRETS struct secrets *secrets = secrets_create();
	AUTO_FREE char *name = xmemdup(entry, name_length(entry));
	const char *value = entry + strlen(name) + 1;
	AUTO_TEXT struct text masked = {};

	text_add(out, secrets_mask_value(secrets, name, value, &masked) ? masked.items : value);
}

/* Either may be NULL, for a variable that the build left as it found it. */
static void describe_difference(struct text *out, const char *old, const char *new)
{
	bool was_set = old && strchr(old, '='), is_set = new &&strchr(new, '=');
	const char *entry = new ?: old, *sign = was_set &&is_set	     ? "" :
						is_set || (!new && !was_set) ? "+" :
									       "-";

	if (!entry || string_equal(old, new))
		return;
	text_printf(out, "%s%s%.*s", out->count ? ", " : "", sign, (int)name_length(entry), entry);
	if (!is_set)
		return;
	text_add_char(out, '=');
	if (was_set) {
		add_value(out, old);
		text_add(out, " -> ");
	}
	add_value(out, new);
}

char *environment_differences(const string_vec *old, const string_vec *new)
{
	struct text line = {};

	/* One of the recordings is older than these facts. */
	if (!old->count || !new->count)
		return NULL;
	for (size_t i = 0, j = 0; i < old->count || j < new->count;) {
		int order = i == old->count ? 1 :
			    j == new->count ? -1 :
					      compare_names(&old->items[i], &new->items[j]);
		const char *before = order <= 0 ? old->items[i++] : NULL;
		const char *after = order >= 0 ? new->items[j++] : NULL;

		describe_difference(&line, before, after);
	}
	return line.items;
}
