/* Reading facts into accounts. */
#include "analyze/why/accounts.h"

#include <xxhash.h>

#include "toolchain/records/command_files.h"

static struct account *account_at(struct accounts *accounts, uint32_t process_id,
				  const struct dict_entry *path)
{
	int64_t *index = &map_at(&accounts->by_output, map_pair(process_id, path->index))->number;

	if (!*index) {
		int64_t *first = &map_at(&accounts->first_of_process, process_id)->number;

		*index = (int64_t)accounts->list.count;
		vec_push(&accounts->list, (struct account){ path->key, 0, UNKNOWN, UNKNOWN, UNKNOWN,
							    .next = TAKE(*first, *index) });
	}
	return &accounts->list.items[*index];
}

static void add_to_account(struct account *account, const struct fact_row *fact, const char *input)
{
	bool has_old_state = account_has(account, FACT_EXISTED) ||
			     account_has(account, FACT_MISSING);

	/* A shell, and the command that replaces it, may both have looked. The first look counts.
	 */
	if (has_old_state && (fact->kind == FACT_EXISTED || fact->kind == FACT_MISSING))
		return;
	account->kinds |= 1u << fact->kind;
	if (input) {
		vec_push(&account->inputs, (struct input){ input, fact->kind, fact->modified_ns });
	} else if (fact->kind == FACT_EXISTED) {
		account->old_ns = fact->modified_ns;
		account->old_hash = fact->hash;
	} else if (fact->kind == FACT_MADE) {
		account->new_hash = fact->hash;
	}
}

static struct dict_entry *path_of(struct accounts *accounts, struct db *db, uint32_t string_id)
{
	const char *path = db_string(db, string_id);

	return path ? dict_at_string(&accounts->paths, path) : NULL;
}

/* `figure` is the date of a version, or its hash. */
static uint64_t version_key(const struct dict_entry *path, int64_t figure)
{
	return XXH3_64bits_withSeed(&figure, sizeof(figure), path->index);
}

static void add_first_date(struct accounts *accounts, const struct dict_entry *path,
			   const struct fact_row *fact)
{
	uint64_t key = version_key(path, fact->hash);
	const union map_value *first = map_find(&accounts->first_dates, key);

	if (!first || fact->modified_ns < first->number)
		map_at(&accounts->first_dates, key)->number = fact->modified_ns;
}

static void add_version(struct accounts *accounts, const struct dict_entry *path,
			const struct fact_row *fact)
{
	int64_t *last = &map_at(&accounts->last_versions, path->index)->number;
	struct version previous = accounts->versions.items[*last];

	if (*last && previous.modified_ns == fact->modified_ns) {
		accounts->versions.items[*last].hash = known_or(fact->hash, previous.hash);
		return;
	}
	*last = (int64_t)accounts->versions.count;
	vec_push(&accounts->versions,
		 (struct version){ fact->modified_ns, fact->hash,
				   previous.modified_ns < fact->modified_ns ? previous.hash :
									      UNKNOWN });
	if (known(fact->modified_ns))
		map_at(&accounts->dated_versions, version_key(path, fact->modified_ns))->number =
			*last;
}

struct error *accounts_read(struct db *db, struct accounts *out)
{
	AUTO_VEC fact_row_vec facts = {};

	*out = (struct accounts){};
	vec_resize(&out->list, 1);
	vec_push(&out->versions, (struct version){ UNKNOWN, UNKNOWN, UNKNOWN });
	TRY(facts_load(db, &facts));
	if (facts.count)
		TRY(db_preload_strings(db));
	vec_for_each(fact, &facts) {
		const struct dict_entry *output = path_of(out, db, fact->output_id);
		const struct dict_entry *input = path_of(out, db, fact->input_id);
		const struct dict_entry *hashed = fact->kind == FACT_MADE ? output : input;

		if (output)
			add_to_account(account_at(out, fact->process_id, output), fact,
				       input ? input->key : NULL);
		if (hashed && (fact->kind == FACT_MADE || fact->kind == FACT_CONTENTS))
			add_version(out, hashed, fact);
		if ((input || output) && known(fact->hash) && known(fact->modified_ns))
			add_first_date(out, input ?: output, fact);
		if (input && known_or(fact->modified_ns, 0) < -FILE_CLOCK_TICK_NS)
			out->has_old_objects |= file_is_compiled(input->key);
	}
	return db_lookup_error(db);
}

void accounts_deinit(struct accounts *accounts)
{
	vec_for_each(account, &accounts->list)
		vec_deinit(&account->inputs);
	vec_deinit(&accounts->list);
	dict_deinit(&accounts->paths);
	map_deinit(&accounts->by_output);
	map_deinit(&accounts->first_of_process);
	vec_deinit(&accounts->versions);
	map_deinit(&accounts->last_versions);
	map_deinit(&accounts->dated_versions);
	map_deinit(&accounts->first_dates);
}

static const struct account *account_in(const struct accounts *accounts, const struct map *map,
					uint64_t key)
{
	const union map_value *index = map_find(map, key);

	return index ? &accounts->list.items[index->number] : NULL;
}

const struct account *accounts_find(const struct accounts *accounts, uint32_t process_id,
				    const char *path)
{
	const struct dict_entry *entry = dict_find_string(&accounts->paths, path);

	return entry ? account_in(accounts, &accounts->by_output,
				  map_pair(process_id, entry->index)) :
		       NULL;
}

const struct account *accounts_first(const struct accounts *accounts, uint32_t process_id)
{
	return account_in(accounts, &accounts->first_of_process, process_id);
}

const struct account *accounts_next(const struct accounts *accounts, const struct account *account)
{
	return account->next ? &accounts->list.items[account->next] : NULL;
}

static struct version version_in(const struct accounts *accounts, const struct map *map,
				 uint64_t key)
{
	const union map_value *index = map_find(map, key);

	return accounts->versions.items[index ? index->number : 0];
}

int64_t accounts_hash(const struct accounts *accounts, const char *path)
{
	const struct dict_entry *entry = dict_find_string(&accounts->paths, path);

	return entry ? version_in(accounts, &accounts->last_versions, entry->index).hash : UNKNOWN;
}

struct version accounts_version(const struct accounts *accounts, const char *path,
				int64_t modified_ns)
{
	const struct dict_entry *entry = dict_find_string(&accounts->paths, path);

	return entry ? version_in(accounts, &accounts->dated_versions,
				  version_key(entry, modified_ns)) :
		       accounts->versions.items[0];
}

bool accounts_held_same_bytes(const struct accounts *accounts, const struct input *input,
			      int64_t then_ns)
{
	struct version version = accounts_version(accounts, input->path, input->modified_ns);

	if (!known(version.hash) || !known(then_ns) || input->modified_ns <= then_ns)
		return false;

	const struct dict_entry *entry = dict_find_string(&accounts->paths, input->path);
	const union map_value *first = map_find(&accounts->first_dates,
						version_key(entry, version.hash));

	/* Within the recording, the file may have held something else in between. */
	return first && first->number <= then_ns &&
	       (then_ns < 0 || version.previous_hash == version.hash);
}
