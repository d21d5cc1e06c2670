/* Masking the rows that the writer stores, or noting the secrets that they hold. */
#include "schema/write/masker.h"

#include <assert.h>

#include "base/escape.h"
#include "schema/argv_json.h"
#include "schema/masking.h"
#include "schema/rows.h"

#define MAX_COLUMNS 64

/* Places in the rows of two tables. */
enum { COMMAND_CMDLINE = 1, COMMAND_ARGV, COMMAND_ARGV_RAW };
enum { LABEL_NAME, LABEL_VALUE };

struct masker {
	struct store *store;
	struct secrets *secrets;
	bool masks;
	uint64_t text_columns[TABLE_COUNT]; /* as from masking_columns */
	size_t settled_values; /* how many of the secrets' values no stored row can hold */
	VEC(const char *) unseen_values; /* when it does not mask */
	struct text masked[MAX_COLUMNS]; /* for the current row */
};

struct masker *masker_create(struct store *store, struct secrets *secrets, bool masks)
{
	struct masker *masker = NEW(struct masker);

	*masker = (struct masker){ store, secrets, masks,
				   .settled_values = secrets_value_count(secrets) };
	for (enum store_table table = 0; masks && table < TABLE_COUNT; table++)
		if (masking_columns(store_connection(store), store_table_name(table),
				    &masker->text_columns[table]))
			masker->text_columns[table] = UINT64_MAX;
	for (size_t i = 0; !masks && i < masker->settled_values; i++)
		vec_push(&masker->unseen_values, secrets_value(secrets, i));
	return masker;
}

void masker_destroy(struct masker *masker)
{
	for (size_t i = 0; i < MAX_COLUMNS; i++)
		vec_deinit(&masker->masked[i]);
	vec_deinit(&masker->unseen_values);
	secrets_destroy(masker->secrets);
	free(masker);
}

static void note_values(struct masker *masker, const char *bytes, size_t size)
{
	for (size_t i = masker->unseen_values.count; i--;) {
		const char *value = masker->unseen_values.items[i];

		if (!memmem(bytes, size, value, strlen(value)))
			continue;
		store_put(masker->store, TABLE_VALUE_TO_MASK,
			  &(struct cell){ .bytes = value, .blob_size = strlen(value) }, 1);
		vec_splice(&masker->unseen_values, i, 1, 0);
	}
}

/* The other two forms of a command are made anew from its masked arguments. */
static void mask_command(struct masker *masker, struct cell *row)
{
	struct text *cmdline = &masker->masked[COMMAND_CMDLINE];
	struct text *json = &masker->masked[COMMAND_ARGV];
	struct text *raw = &masker->masked[COMMAND_ARGV_RAW];

	if (!secrets_mask_arguments(masker->secrets, row[COMMAND_ARGV_RAW].bytes,
				    row[COMMAND_ARGV_RAW].blob_size, raw))
		return;

	AUTO_FREE char *array = argv_as_json(raw->items, raw->count);

	text_truncate(cmdline, 0);
	escape_shell_command(cmdline, raw->items, raw->count);
	text_truncate(json, 0);
	text_add(json, array);
	row[COMMAND_CMDLINE].bytes = cmdline->items;
	row[COMMAND_ARGV].bytes = json->items;
	row[COMMAND_ARGV_RAW] = (struct cell){ .bytes = raw->items, .blob_size = raw->count };
}

static void mask_texts(struct masker *masker, enum store_table table, struct cell *row,
		       size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct text *masked = &masker->masked[i];

		if (!row[i].bytes || row[i].blob_size || !(masker->text_columns[table] >> i & 1))
			continue;
		if (table == TABLE_LABEL && i == LABEL_VALUE ?
			    secrets_mask_value(masker->secrets, row[LABEL_NAME].bytes, row[i].bytes,
					       masked) :
			    secrets_mask_text(masker->secrets, row[i].bytes, masked))
			row[i].bytes = masked->items;
	}
}

void masker_put(struct masker *masker, enum store_table table, const struct cell *cells,
		size_t count)
{
	for (size_t i = 0; masker->unseen_values.count && i < count; i++)
		if (cells[i].bytes)
			note_values(masker, cells[i].bytes,
				    cells[i].blob_size ?: strlen(cells[i].bytes));
	if (!masker->text_columns[table]) {
		store_put(masker->store, table, cells, count);
		return;
	}

	struct cell row[MAX_COLUMNS] = {};

	assert(count <= MAX_COLUMNS);
	memcpy(row, cells, count * sizeof(*cells));
	if (table == TABLE_COMMAND && row[COMMAND_ARGV_RAW].bytes)
		mask_command(masker, row);
	else
		mask_texts(masker, table, row, count);
	store_put(masker->store, table, row, count);
}

bool masker_finish(struct masker *masker)
{
	sqlite3 *sqlite = store_connection(masker->store);
	bool found;

	if (masker->settled_values == secrets_value_count(masker->secrets))
		return true;
	if (masking_search(sqlite, masker->secrets, &found) ||
	    (found && masking_apply(sqlite, masker->secrets)))
		return false;
	masker->settled_values = secrets_value_count(masker->secrets);
	return true;
}
