/* stackpulse-analyze profile. */
#include <math.h>

#include "analyze/command.h"
#include "analyze/profile/flat.h"
#include "analyze/profile/heading.h"
#include "analyze/profile/tables.h"
#include "base/suggest.h"
#include "base/text.h"

#define DEFAULT_ROWS 25
#define DEFAULT_MIN_PERCENT 1.0

/* The values of --by: those of enum flat_key, and one more. */
#define BY_THREAD (FLAT_LINE + 1)

enum {
	OPTION_TREE = 0x100,
	OPTION_CALLERS,
	OPTION_CALLEES,
	OPTION_MIN_PERCENT,
	OPTION_BY,
	OPTION_SORT,
	OPTION_WALL,
	OPTION_OFF_CPU,
	OPTION_CODE,
};

enum sort_order { SORT_SELF, SORT_TOTAL };

struct request {
	enum weight_kind kind;
	bool tree, inverted;
	const char *focus;
	double min_percent; /* NAN unless given */
	int by;
	enum sort_order sort;
};

static struct error *set_tree(struct request *request, int key, const char *function)
{
	if (request->inverted != (key == OPTION_CALLERS) && request->focus && function)
		return error_usage("--callers and --callees exclude each other");
	request->tree = true;
	request->inverted |= key == OPTION_CALLERS;
	request->focus = function ?: request->focus;
	return NULL;
}

static struct error *check_request(const struct request *request)
{
	if (request->tree && (request->by != FLAT_FUNCTION || request->sort != SORT_SELF))
		return error_usage("--by and --sort are for the flat profile, not for call trees");
	if (!request->tree && !isnan(request->min_percent))
		return error_usage("--min-percent needs --tree, --callers or --callees");
	if (request->min_percent > 100)
		return error_usage("--min-percent is at most 100");
	return NULL;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	static const char *const keys[] = { [FLAT_FUNCTION] = "function",
					    [FLAT_MODULE] = "module",
					    [FLAT_LINE] = "line",
					    [BY_THREAD] = "thread" };
	static const char *const orders[] = { [SORT_SELF] = "self", [SORT_TOTAL] = "total" };
	struct request *request = state->input;

	switch (key) {
	case OPTION_TREE:
	case OPTION_CALLERS:
	case OPTION_CALLEES:
		program_check_option(state, set_tree(request, key, value));
		return 0;
	case OPTION_MIN_PERCENT:
		request->min_percent = options_percent(state, "--min-percent", value);
		return 0;
	case OPTION_BY:
		request->by = options_choice(state, "--by", value, keys, ARRAY_SIZE(keys));
		return 0;
	case OPTION_SORT:
		request->sort = options_choice(state, "--sort", value, orders, ARRAY_SIZE(orders));
		return 0;
	case OPTION_WALL:
		options_weight_kind(state, WEIGHT_WALL, &request->kind);
		return 0;
	case OPTION_OFF_CPU:
		options_weight_kind(state, WEIGHT_OFF_CPU, &request->kind);
		return 0;
	case OPTION_CODE:
		options_weight_kind(state, WEIGHT_CODE, &request->kind);
		return 0;
	case ARGP_KEY_END:
		program_check_option(state, check_request(request));
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option own_options[] = {
	{ "by", OPTION_BY, "KEY", .doc = "function (default), module, line or thread" },
	{ "sort", OPTION_SORT, "ORDER", .doc = "self (default), or total: with callees" },
	{ "tree", OPTION_TREE, .doc = "the call tree of each tool" },
	{ "callers", OPTION_CALLERS, "FUNCTION", .doc = "the tree of its callers" },
	{ "callees", OPTION_CALLEES, "FUNCTION", .doc = "the tree of what it calls" },
	{ "min-percent", OPTION_MIN_PERCENT, "PERCENT",
	  .doc = "leave out branches below this share of the tree; default 1" },
	{ "wall", OPTION_WALL, .doc = "weigh each sample by how few CPUs were busy then" },
	{ "off-cpu", OPTION_OFF_CPU, .doc = "where threads blocked, and for how long" },
	{ "code", OPTION_CODE,
	  .doc = "your own code: what compilers worked on, and what scripts ran" },
	{},
};

static const struct argp argp = {
	.options = own_options,
	.parser = parse_option,
	.doc = "Show the functions that used the most time.\v"
	       "Examples:\n"
	       "  stackpulse-analyze profile --tool cc1plus\n"
	       "  stackpulse-analyze profile --tree --min-percent 5\n"
	       "  stackpulse-analyze profile --callers malloc\n"
	       "  stackpulse-analyze profile --wall --by module",
};

/* Whether `wanted` is the name without its parameters or template arguments. */
static bool abbreviates(const char *wanted, const char *name)
{
	return starts_with(name, wanted) && strchr("(<", name[strlen(wanted)]);
}

/* Finds the sampled function with that name, or else the heaviest that it abbreviates. */
static struct error *find_focus(const struct scope *scope, const struct weights *weights,
				const char *wanted, const char **name, int64_t *total)
{
	AUTO_VEC flat_rows rows = {};
	struct suggestions near = { .wanted = wanted };
	const struct stacks *stacks = scope->stacks;

	flat_profile(scope, weights, FLAT_FUNCTION, &rows);
	vec_for_each(row, &rows) {
		const char *each = stacks_function_name(
			stacks, stacks->frames.items[row->frame_id].function_id);

		if (string_equal(*name, wanted) || !abbreviates(wanted, each))
			continue;
		if (!*name || row->total > *total || !strcmp(each, wanted)) {
			*name = each;
			*total = row->total;
		}
	}
	if (*name)
		return NULL;
	vec_for_each(row, &rows)
		suggest_consider(&near,
				 stacks_function_name(
					 stacks, stacks->frames.items[row->frame_id].function_id));

	struct error *error =
		error_new("no sampled stack%s holds a function named '%s'",
			  scope->selection.everything ? "" : " that passes the filters", wanted);

	return suggest_remedy(&near, error_remedy(error, "profile --limit 0 lists the functions"));
}

static struct error *make_tree_table(const struct scope *scope, const struct weights *weights,
				     const struct request *request, struct table **out)
{
	AUTO_CALLTREE struct calltree tree = { request->inverted, .by_tool = !request->focus };
	double percent = isnan(request->min_percent) ? DEFAULT_MIN_PERCENT : request->min_percent;
	int64_t total = weights->total;

	if (request->focus)
		TRY(find_focus(scope, weights, request->focus, &tree.focus, &total));
	tree.min_total = ceil(total * percent / 100);
	calltree_build(&tree, scope->stacks, weights);
	*out = calltree_table(scope, weights, &tree);
	return NULL;
}

static int compare_total(const void *a, const void *b)
{
	const struct flat_row *left = a, *right = b;

	return COMPARE(right->total, left->total) ?: COMPARE(left->frame_id, right->frame_id);
}

static void note_missing_lines(const struct stacks *stacks, const flat_rows *rows, int64_t total)
{
	int64_t without = 0;

	vec_for_each(row, rows)
		without += stacks->frames.items[row->frame_id].line ? 0 : row->self;
	if (without > total / 2)
		program_note("%.0f%% of the profile has no line numbers: build with -g, or install "
			     "debug files, and record again",
			     100.0 * without / total);
}

/* Every wait ends in the kernel's scheduler, so the leaf to rank is the call into the kernel. */
static void drop_kernel_frames(const struct stacks *stacks, struct weights *weights)
{
	vec_for_each(entry, &weights->entries) {
		stack_for_each(id, stacks, entry->stack_id) {
			if (stacks_frame(stacks, id)->kind != FRAME_KERNEL) {
				entry->stack_id = id;
				break;
			}
		}
	}
}

static struct error *make_table(struct scope *scope, struct weights *weights,
				const struct request *request, struct table **out)
{
	AUTO_VEC flat_rows rows = {};

	if (request->by == BY_THREAD)
		TRY(threads_table(scope, weights, out));
	else
		TRY(weights_collect(scope, weights));
	if (!weights->samples)
		return weights_explain_none(scope, weights->kind);
	if (request->by == BY_THREAD)
		return NULL;
	if (request->tree)
		return make_tree_table(scope, weights, request, out);
	if (weights->kind == WEIGHT_OFF_CPU)
		drop_kernel_frames(scope->stacks, weights);
	flat_profile(scope, weights, request->by, &rows);
	if (request->by == FLAT_LINE && weights->kind != WEIGHT_CODE)
		note_missing_lines(scope->stacks, &rows, weights->total);
	if (request->sort == SORT_TOTAL)
		vec_sort(&rows, compare_total);
	*out = flat_rows_table(scope, weights, request->by, &rows);
	return NULL;
}

static struct error *run(int argc, char **argv, int *status)
{
	struct request request = { .min_percent = NAN };
	struct options options = options_parse(&argp, &request, OPTIONS_REPORT, argc, argv);
	AUTO_SCOPE struct scope *scope = NULL;
	AUTO_WEIGHTS struct weights weights = { .kind = request.kind };
	AUTO_TABLE struct table *table = NULL;

	(void)status;
	TRY(scope_open(options.path, &options.filter, COVERAGE_FOREST_PARTS, &scope));
	TRY(make_table(scope, &weights, &request, &table));
	heading_print(&options, scope, &weights);
	options_print(&options, table, request.tree ? 0 : DEFAULT_ROWS);
	return NULL;
}

COMMAND(profile, "profile", "the hottest functions, call trees and callers", 10, run);
