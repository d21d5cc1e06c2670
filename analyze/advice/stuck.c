/* Advice of the kind `stuck`: the recording holds a diagnosis of a hang, or of a job cut short. */
#include "analyze/advice/checks.h"
#include "analyze/waits/stalls.h"
#include "schema/causes.h"

/* A command that has run this often is taken for part of a loop. */
#define MIN_LOOP_ROUNDS 4

static bool is_last_look(const struct stall *stall)
{
	return starts_with(stall->headline, LAST_LOOK_OPENING);
}

/* A build that went on has lost no more than its culprit's time. */
static int64_t time_at_stake_ns(const struct review *review, const struct stall *stall)
{
	const struct forest *forest = review->forest;

	if (!stall->process_id || !string_equal(review->steps->scope->run->state, "complete"))
		return forest->end_ns;
	return forest_wall_ns(forest, &forest->processes[stall->process_id]);
}

static char *describe_stall(const struct review *review, const struct stall *stall)
{
	uint32_t id = stall->process_id;
	AUTO_FREE char *name = id ? steps_name(review->steps, id) : NULL;
	AUTO_FREE char *origin = id ? review_origin(review, id) : NULL;
	struct text text = {};

	text_add(&text, is_last_look(stall) ? "The build was told to end" : "The build got stuck");
	if (name)
		text_printf(&text, " %s %s", is_last_look(stall) ? "while it was in" : "in", name);
	if (origin)
		text_printf(&text, ", started at %s", origin);
	text_add_char(&text, '.');
	return text_take(&text);
}

/* A loop that prints in each round counts as progress, so only its last command was diagnosed. */
static void describe_repeats(const struct forest *forest, uint32_t id, struct text *evidence)
{
	const struct process_row *last = &forest->processes[id], *first = NULL;
	int64_t rounds = 0;

	if (!id || !last->parent_id || !last->command_id)
		return;
	forest_for_each_child(child, forest, last->parent_id) {
		if (child > id || forest->processes[child].command_id != last->command_id)
			continue;
		first = first ?: &forest->processes[child];
		rounds++;
	}
	if (!first || rounds < MIN_LOOP_ROUNDS)
		return;

	const struct process_row *parent = &forest->processes[last->parent_id];

	text_printf(evidence,
		    " It may have been in a loop: %s (%s) had run that command %s times in %s.",
		    forest_tool_name(forest, parent->tool_id), format_integer(parent->pid).text,
		    format_count(rounds).text,
		    format_duration(forest_end_ns(forest, last) - forest_start_ns(first)).text);
}

static void add_finding(struct review *review, const struct stall *stall, size_t earlier)
{
	const struct place *places = review->steps->places;
	struct finding finding = { .gain_ns = time_at_stake_ns(review, stall), stall->process_id };
	struct text evidence = {};

	if (stall->process_id && !places[places[stall->process_id].step_id].selected)
		return;
	if (!is_last_look(stall))
		text_printf(&evidence, "At %s there had been ",
			    format_duration(stall->time_ns).text);
	text_printf(&evidence, "%s.", stall->headline);
	if (is_last_look(stall))
		describe_repeats(review->forest, stall->process_id, &evidence);
	if (earlier)
		text_printf(&evidence, " It had been stuck %zu time%s before.", earlier,
			    plural((int64_t)earlier));
	finding.message = describe_stall(review, stall);
	finding.evidence = text_take(&evidence);
	finding.next_step = xstrdup(
		is_last_look(stall) ?
			"If it was only slow, raise the time limit. If it hung, record it with "
			"--stuck-after to get its stacks. To see all that was running:" :
			"To see every process and the stacks:");
	finding.command = review_command(review, "stackpulse-tree --summary");
	review_add(review, finding);
}

/* A signal to the group may end the culprit a moment before it is noted. */
static bool lasted_until(const struct review *review, const struct stall *stall, int64_t time_ns)
{
	return steps_end_ns(review->steps, stall->process_id) >= time_ns - OUTLIVED_NS;
}

/* Shows the last stall, and the last look too if the culprit of that stall had ended by then. */
struct error *check_stuck(struct review *review)
{
	AUTO_STALLS stall_vec stalls = {};
	const struct stall *last_stall = NULL, *last_look = NULL;
	size_t count = 0;

	TRY(stalls_load(review->forest, &stalls));
	vec_for_each(stall, &stalls) {
		if (is_last_look(stall)) {
			last_look = stall;
		} else {
			last_stall = stall;
			count++;
		}
	}
	if (last_stall)
		add_finding(review, last_stall, count - 1);
	if (last_look && !(last_stall && lasted_until(review, last_stall, last_look->time_ns)))
		add_finding(review, last_look, 0);
	return NULL;
}
