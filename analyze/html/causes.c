/* The rows of `waits` and `why`, for the page. */
#include "analyze/html/causes.h"

#include "analyze/html/columns.h"
#include "schema/read/facts.h"

#define MAX_WAITS 2000
#define MAX_BOX_WAITS 20000

struct error *causes_find(struct causes *causes, const struct steps *steps,
			  const struct scope *baseline)
{
	causes->steps = steps;
	TRY(waits_find(steps, (struct waits_request){}, &causes->waits));
	TRY(waits_find(steps, (struct waits_request){ .by_process = true },
		       &causes->waits_by_process));

	bool rebuilt;

	TRY(facts_show_old_outputs(steps->scope->db, &rebuilt));
	return rebuilt ? why_find(steps, baseline, &causes->why) : NULL;
}

void causes_deinit(struct causes *causes)
{
	vec_deinit(&causes->waits);
	vec_deinit(&causes->waits_by_process);
	why_deinit(&causes->why);
}

uint32_t causes_rebuild_number(const struct causes *causes, uint32_t process_id)
{
	const struct why *why = &causes->why;
	const struct root *root = why->roots.count && process_id ? why_root_of(why, process_id) :
								   NULL;

	return root ? root - why->roots.items + 1 : 0;
}

static void write_waits(const struct causes *causes, const wait_total_vec *waits, size_t limit,
			const struct boxes *boxes, struct json *json)
{
	json_begin_array(json);
	for (size_t i = 0; i < MIN(waits->count, limit); i++) {
		const struct wait_total *wait = &waits->items[i];
		AUTO_TEXT struct text words = {};

		waits_describe(&words, causes->steps, wait);
		json_begin_object(json);
		json_int_field(json, "box", boxes->by_process[wait->process_id]);
		json_string_field(json, "cause", text_string(&words));
		json_int_field(json, "wait_ns", wait->wait_ns);
		json_int_field(json, "processes", wait->processes);
		json_end_object(json);
	}
	json_end_array(json);
}

void causes_write_json(const struct causes *causes, const struct boxes *boxes, struct json *json)
{
	json_string(json, "waits");
	write_waits(causes, &causes->waits, MAX_WAITS, boxes, json);
	json_string(json, "boxWaits");
	write_waits(causes, &causes->waits_by_process, MAX_BOX_WAITS, boxes, json);
	begin_list(json, "rebuilds");
	vec_for_each(root, &causes->why.roots) {
		json_begin_object(json);
		json_string_field(json, "cause", why_cause_name(root->cause));
		json_string_field(json, "path", root->path);
		json_string_field(json, "detail", root->detail);
		json_int_field(json, "steps", root->steps);
		json_int_field(json, "cpu_ns", root->cpu_ns);
		json_end_object(json);
	}
	json_end_array(json);
}
