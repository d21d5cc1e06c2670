/*
 * The last look. A signal to the whole group kills the processes before anyone can look at them, so
 * this draws on what the model and the poller already know.
 */
#include "tracer/record/last_look.h"

#include "base/clock.h"
#include "base/escape.h"
#include "base/table.h"
#include "tracer/wait/command_line.h"

/* How much later than the workload the stand-in may have been to notice a signal to the group. */
#define MAX_LATENESS_NS NS_PER_S
/* A process that handles the signal may end this long before the first that dies of it. */
#define HANDLER_LEAD_NS (50 * NS_PER_MS)

#define MAX_EXPLAINED 50
#define MAX_LISTED 200

/* From the least likely to hold the job up to the most. */
enum standing {
	WAITS_FOR_CHILD,
	WAITS_FOR_MEMBER, /* of the job: for its lock, or its end of a pipe */
	LEFT_BEHIND, /* its parent has ended, as a daemon's does */
	ON_ITS_OWN,
};

struct member {
	const struct process *process;
	const struct open_wait *wait; /* or NULL */
	int64_t wall_ns, cpu_ns;
	int64_t doing_ns; /* for how long it had waited, or else run */
	enum standing standing;
};

typedef VEC(struct member) member_vec;

static int64_t earliest_arrival_ns(const struct model *model, int64_t signal_ns)
{
	int64_t first_ns = signal_ns;

	vec_for_each(process, &model->processes)
		if ((*process)->end_ns > signal_ns - MAX_LATENESS_NS &&
		    (process_was_terminated(*process) || !(*process)->parent_id))
			first_ns = MIN(first_ns, (*process)->end_ns);
	return first_ns < signal_ns ? first_ns - HANDLER_LEAD_NS : signal_ns;
}

static void list_members(member_vec *members, const struct model *model, const struct waits *waits,
			 int64_t start_ns, int64_t signal_ns)
{
	int64_t arrival_ns = earliest_arrival_ns(model, signal_ns);

	vec_for_each(item, &model->processes) {
		const struct process *process = *item;
		const struct open_wait *wait = waits_of(waits, process);
		int64_t born_ns = MAX(process->start_ns, start_ns);

		if (born_ns > signal_ns || known_or(process->end_ns, INT64_MAX) < arrival_ns)
			continue;
		vec_push(members,
			 (struct member){ process, wait, signal_ns - born_ns,
					  known_or(process->usage.cpu_ns, process->gauge_cpu_ns),
					  MAX(signal_ns - (wait ? wait->start_ns : born_ns), 0) });
	}
}

static void find_standings(member_vec *members)
{
	AUTO(map_deinit) struct map children = {}; /* of each member, by process id */

	vec_for_each(member, members) {
		union map_value *siblings = map_find(&children, member->process->parent_id);

		member->standing = siblings || !member->process->parent_id ? ON_ITS_OWN :
									     LEFT_BEHIND;
		if (siblings)
			siblings->number++;
		map_at(&children, member->process->id);
	}
	vec_for_each(member, members) {
		const struct open_wait *wait = member->wait;

		if (wait ? wait->cause.kind == CAUSE_CHILD :
			   map_at(&children, member->process->id)->number > 0)
			member->standing = WAITS_FOR_CHILD;
		else if (wait && map_find(&children, wait->holder_id))
			member->standing = WAITS_FOR_MEMBER;
	}
}

static int compare_members(const void *a, const void *b)
{
	const struct member *left = a, *right = b;

	if (left->standing != right->standing)
		return COMPARE(right->standing, left->standing);
	return COMPARE(right->doing_ns, left->doing_ns) ?:
		       COMPARE(left->process->id, right->process->id);
}

static const char *name_of(const struct process *process)
{
	const struct exec *exec = process_exec(process);

	return exec && exec->tool ? exec->tool : "process";
}

static void explain(struct text *out, const struct member *member)
{
	const struct open_wait *wait = member->wait;
	AUTO_TEXT struct text raw = {};

	text_printf(&raw, "%s (%d) had ", name_of(member->process), member->process->pid);
	if (wait) {
		struct cause cause = found_cause_view(&wait->cause);

		text_printf(&raw, "waited %s for ", format_duration(member->doing_ns).text);
		cause_describe(&raw, &cause);
	} else {
		text_printf(&raw, "been running for %s", format_duration(member->doing_ns).text);
	}
	escape_terminal(out, raw.items);
	text_add_char(out, '\n');
}

static void add_row(struct table *table, const struct member *member, bool culprit)
{
	const struct exec *exec = process_exec(member->process);
	AUTO_FREE char *command = exec && exec->argv_raw ?
					  command_line_abridge(exec->argv_raw, exec->argv_size) :
					  NULL;

	table_text(table, culprit ? CULPRIT_MARK : "");
	table_int(table, member->process->pid);
	table_int(table, member->process->parent_pid ?: UNKNOWN);
	table_int(table, member->wall_ns);
	table_int(table, member->cpu_ns);
	table_text(table, member->wait ? cause_kind_name(member->wait->cause.kind) : NULL);
	table_text(table, command ?: name_of(member->process));
}

static void tabulate(struct text *out, const member_vec *members)
{
	static const struct column columns[] = {
		{ "", COLUMN_FIGURE, .min_width = 1 },
		{ "pid", COLUMN_INTEGER, .tight = true, .min_width = 7 },
		{ "parent", COLUMN_INTEGER },
		{ "wall_ns", COLUMN_DURATION },
		{ "cpu_ns", COLUMN_DURATION },
		{ "wait", COLUMN_TEXT },
		{ "command", COLUMN_TEXT },
		{},
	};
	AUTO_TABLE struct table *table = table_create(columns);

	for (size_t i = 0; i < MIN(members->count, MAX_LISTED); i++)
		add_row(table, &members->items[i], !i);
	table_to_text(table, &(struct terminal){}, out);
	if (members->count > MAX_LISTED)
		text_printf(out, "  and %zu more\n", members->count - MAX_LISTED);
}

char *last_look_describe(const struct model *model, struct waits *waits, int64_t start_ns,
			 int64_t signal_ns)
{
	AUTO_VEC member_vec members = {};
	AUTO_TEXT struct text out = {};

	waits_look_at_all(waits, clock_now_ns());
	list_members(&members, model, waits, start_ns, signal_ns);
	if (!members.count)
		return NULL;
	find_standings(&members);
	vec_sort(&members, compare_members);
	text_printf(&out,
		    LAST_LOOK_OPENING "%s: ", format_duration(MAX(signal_ns - start_ns, 0)).text);
	explain(&out, members.items);
	for (size_t i = 1; i < MIN(members.count, MAX_EXPLAINED); i++) {
		if (members.items[i].standing == WAITS_FOR_CHILD)
			break;
		text_add(&out, "  also: ");
		explain(&out, &members.items[i]);
	}
	tabulate(&out, &members);
	text_truncate(&out, out.count - 1);
	return text_take(&out);
}
