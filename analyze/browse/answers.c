/* Wording the answers that the browser opens with. */
#include "analyze/browse/answers.h"

#include "analyze/advice/advice.h"
#include "analyze/targets/targets.h"
#include "analyze/waits/waits.h"
#include "analyze/why/why.h"
#include "base/path.h"
#include "schema/read/facts.h"

#define ROWS_PER_ANSWER 5

static void add_findings(const struct advice *advice, bool failures, fact_vec *answers)
{
	const char *label = failures ? "failed" : "fix first";
	size_t count = 0;

	vec_for_each(finding, &advice->findings) {
		if (string_equal(finding->kind, "failed") != failures || count++ >= ROWS_PER_ANSWER)
			continue;
		if (failures)
			facts_add(answers, TAKE(label, ""), "%s", finding->message);
		else
			facts_add(answers, TAKE(label, ""), "%s: %s",
				  format_duration(finding->gain_ns).text, finding->message);
		facts_add(answers, "", "%s %s %s", finding->evidence ?: "",
			  finding->next_step ?: "", finding->command ?: "");
	}
}

static void add_targets(const struct steps *steps, fact_vec *answers)
{
	AUTO_TARGETS struct targets targets = targets_collect(steps, TARGETS_BY_TARGET);
	AUTO_TEXT struct text list = {};

	for (size_t i = 0; i < MIN(targets.rows.count, ROWS_PER_ANSWER); i++)
		text_printf(&list, "%s%s %s", i ? ", " : "",
			    path_below(steps->scope->run->cwd, targets.rows.items[i].name),
			    format_duration(targets.rows.items[i].cpu_ns).text);
	if (list.count)
		facts_add(answers, "dearest", "%s", list.items);
}

static struct error *add_rebuilds(const struct steps *steps, fact_vec *answers)
{
	AUTO_WHY struct why why = {};
	size_t count = 0;
	bool rebuilt;

	TRY(facts_show_old_outputs(steps->scope->db, &rebuilt));
	if (rebuilt)
		TRY(why_find(steps, NULL, &why));
	vec_for_each(root, &why.roots) {
		if (!root->steps || count++ >= ROWS_PER_ANSWER)
			continue;
		facts_add(answers, count > 1 ? "" : "rebuilt", "%s in %s step%s, %s: %s%s%s",
			  format_duration(root->cpu_ns).text, format_count(root->steps).text,
			  plural(root->steps), why_cause_name(root->cause),
			  path_below(steps->scope->run->cwd, root->path ?: ""),
			  root->path && root->detail ? ", " : "", root->detail ?: "");
	}
	return NULL;
}

static struct error *add_waits(const struct steps *steps, fact_vec *answers)
{
	AUTO_VEC wait_total_vec waits = {};

	TRY(waits_find(steps, (struct waits_request){}, &waits));
	for (size_t i = 0; i < MIN(waits.count, ROWS_PER_ANSWER); i++) {
		AUTO_FREE char *name = steps_name(steps, waits.items[i].process_id);
		AUTO_TEXT struct text cause = {};

		waits_describe(&cause, steps, &waits.items[i]);
		facts_add(answers, i ? "" : "waited", "%s for %s, in %s",
			  format_duration(waits.items[i].wait_ns).text, text_string(&cause), name);
	}
	return NULL;
}

struct error *answers_find(const struct scope *scope, fact_vec *answers)
{
	AUTO_GRAPH struct graph *graph = NULL;
	AUTO_ADVICE struct advice advice = {};

	TRY(graph_create(scope, &graph));
	TRY(advice_find(graph, UNKNOWN, &advice));
	add_findings(&advice, true, answers);
	add_findings(&advice, false, answers);
	add_targets(&graph->steps, answers);
	TRY(add_rebuilds(&graph->steps, answers));
	return add_waits(&graph->steps, answers);
}
