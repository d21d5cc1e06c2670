/* Opening a recording for a report. */
#include "tree/scope.h"

#include "tree/gaps.h"

struct error *scope_over_exactly(struct db *db, const struct filter *filter, unsigned parts,
				 struct scope **out)
{
	AUTO_SCOPE struct scope *scope = NEW(struct scope);

	scope->db = db;
	scope->run = db_run(db);
	TRY(forest_load(db, parts | filter_forest_parts(filter), &scope->forest));
	TRY(filter_select(filter, scope->forest, &scope->selection));
	*out = TAKE_PTR(scope);
	return NULL;
}

struct error *scope_over(struct db *db, const struct filter *filter, unsigned parts,
			 struct scope **out)
{
	return scope_over_exactly(db, filter, parts | FOREST_EXECS, out);
}

struct error *scope_open(const char *path, const struct filter *filter, unsigned parts,
			 struct scope **out)
{
	AUTO_DB struct db *db = NULL;

	TRY(db_open(path, &db));
	TRY(scope_over(db, filter, parts, out));
	note_recording_gaps(TAKE_PTR(db));
	(*out)->owns_db = true;
	return NULL;
}

void scope_close(struct scope *scope)
{
	if (scope->stacks)
		stacks_destroy(scope->stacks);
	selection_deinit(&scope->selection);
	if (scope->forest)
		forest_destroy(scope->forest);
	if (scope->owns_db)
		db_close(scope->db);
	free(scope);
}

struct error *scope_load_stacks(struct scope *scope)
{
	return scope->stacks ? NULL : stacks_load(scope->db, &scope->stacks);
}
