/* Comparing the run with its baselines, as `diff` and `report` do. */
#include "analyze/html/comparison.h"

#include "analyze/html/columns.h"

#define MAX_CHANGES 2000

struct error *comparison_make(struct comparison *comparison, const struct diff_request *request,
			      const struct options *options, struct db *db)
{
	comparison->diff = (struct diff){ request, options, DIGEST_KINDS };
	TRY(diff_load(&comparison->diff, db));
	TRY(verdict_reach(&comparison->diff, &comparison->verdict));
	if (comparison->verdict.kind != VERDICT_NONE)
		TRY(digest_collect(&comparison->diff, &comparison->digest));
	return NULL;
}

void comparison_deinit(struct comparison *comparison)
{
	digest_deinit(&comparison->digest);
	verdict_deinit(&comparison->verdict);
	diff_deinit(&comparison->diff);
}

void comparison_write_json(const struct comparison *comparison, struct json *json)
{
	const struct verdict *verdict = &comparison->verdict;
	const struct digest *digest = &comparison->digest;

	json_begin_object(json);
	json_string_field(json, "verdict", verdict->word);
	json_bool_field(json, "grew", verdict_is_growth(verdict));
	json_string_field(json, "headline", verdict->headline);
	begin_list(json, "details");
	vec_for_each(detail, &verdict->details)
		json_string(json, *detail);
	json_end_array(json);
	json_bool_field(json, "timed", digest->in_ns);
	begin_list(json, "changes");
	for (size_t i = 0; i < MIN(digest->rows.count, MAX_CHANGES); i++) {
		const struct digest_row *row = &digest->rows.items[i];

		json_begin_object(json);
		json_string_field(json, "kind", row->kind);
		json_string_field(json, "name", row->name);
		json_string_field(json, "detail", row->detail);
		json_int_field(json, "before", row->old);
		json_int_field(json, "after", row->new);
		json_int_field(json, "process_id", row->process_id);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}
