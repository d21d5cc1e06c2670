/* Searching the outline without growing all of it. */
#include "analyze/browse/search.h"

/* Growing a process reads through all samples. */
#define MAX_GROWTHS 20

enum hit {
	HIT_ITSELF = 1,
	HIT_FUNCTION = 2, /* in its own samples */
	HIT_DESCENDANT = 4,
};

static void mark_commands(struct search *search, struct costs *costs)
{
	const struct forest *forest = costs->scope->forest;
	AUTO_QUERY struct query query = db_query(costs->scope->db,
						 "SELECT id, cmdline FROM processes");

	for (uint32_t id = 0; id <= forest->tool_count; id++) {
		if (strcasestr(forest_tool_name(forest, id), search->text))
			search->tools[id] = HIT_ITSELF;
	}
	while (query_next(&query)) {
		uint32_t id = query_id(&query, 0);

		if (id <= forest->process_count && costs->shown[id] &&
		    (search->tools[forest->processes[id].tool_id] ||
		     strcasestr(query_text(&query, 1) ?: "", search->text)))
			search->processes[id] = HIT_ITSELF;
	}
	costs_fail(costs, query_error(&query));
}

/* Returns the weight of the stacks that match. */
static int64_t mark_owners(struct search *search, const struct weights *weights,
			   const bool *on_stack)
{
	int64_t weight = 0;

	vec_for_each(entry, &weights->entries) {
		if (!on_stack[entry->stack_id])
			continue;
		search->processes[entry->process_id] |= HIT_FUNCTION;
		search->tools[entry->tool_id] |= HIT_FUNCTION;
		weight += entry->weight;
	}
	return weight;
}

static void mark_functions(struct search *search, const struct costs *costs)
{
	const struct stacks *stacks = costs->scope->stacks;
	AUTO_FREE bool *on_stack = xcalloc(stacks->nodes.count, sizeof(bool));

	search->functions = xcalloc(stacks->functions.count, sizeof(bool));
	for (uint32_t id = 0; id < stacks->functions.count; id++)
		search->functions[id] = strcasestr(stacks_function_name(stacks, id), search->text);
	for (uint32_t id = 1; id < stacks->nodes.count; id++)
		on_stack[id] = on_stack[stacks->nodes.items[id].parent_id] ||
			       search->functions[stacks_function_id(stacks, id)];
	search->function_weight = mark_owners(search, &costs->samples, on_stack);
	mark_owners(search, &costs->code, on_stack);
}

void search_start(struct search *search, struct costs *costs, const char *text)
{
	const struct forest *forest = costs->scope->forest;

	search_deinit(search);
	if (!*text || !costs_read_samples(costs))
		return;
	search->text = xstrdup(text);
	search->processes = xcalloc(forest->process_count + 1, 1);
	search->tools = xcalloc(forest->tool_count + 1, 1);
	mark_commands(search, costs);
	mark_functions(search, costs);
	for (uint32_t id = forest->process_count; id; id--) {
		if (search->processes[id])
			search->processes[forest->processes[id].parent_id] |= HIT_DESCENDANT;
	}
}

void search_deinit(struct search *search)
{
	free(search->text);
	free(search->processes);
	free(search->tools);
	free(search->functions);
	*search = (struct search){};
}

bool search_matches(const struct search *search, const struct costs *costs, const struct node *node)
{
	uint32_t id = node->part.id;

	if (!search->text)
		return false;
	switch (node->part.kind) {
	case PART_OWN:
		/* Under its process, this row would be the same match twice. */
		return node->parent &&
		       !(part_is_subtree(node->parent->part) && node->parent->part.id == id) &&
		       search->processes[id] & HIT_ITSELF;
	case PART_PROCESS:
	case PART_STEP:
		return search->processes[id] & HIT_ITSELF;
	case PART_TOOL:
		return search->tools[id] & HIT_ITSELF;
	case PART_SOURCE:
	case PART_TARGET:
		return id && strcasestr(costs_name(costs, node->part), search->text);
	case PART_FUNCTION:
		return search->functions[id];
	default:
		return false;
	}
}

struct hunt {
	const struct search *search;
	struct outline *outline;
	bool *groups; /* the sources or targets with a hit in one of their processes */
	struct node *heaviest;
	int growths_left; /* once there is a match to improve on */
};

static bool may_hold_match(const struct hunt *hunt, struct part part)
{
	switch (part.kind) {
	case PART_PROCESS:
	case PART_STEP:
		return hunt->search->processes[part.id] & (HIT_FUNCTION | HIT_DESCENDANT);
	case PART_OWN:
		return hunt->search->processes[part.id] & HIT_FUNCTION;
	case PART_TOOL:
		return hunt->search->tools[part.id] & HIT_FUNCTION;
	case PART_SOURCE:
	case PART_TARGET:
		return hunt->groups && hunt->groups[part.id];
	default:
		return true;
	}
}

static bool enter_if_promising(void *context, struct node *node)
{
	struct hunt *hunt = context;

	return node->grown ||
	       (may_hold_match(hunt, node->part) && outline_grow(hunt->outline, node));
}

/* There are no more groups than processes. */
static bool *mark_groups(const struct search *search, const struct outline *outline)
{
	const struct forest *forest = outline->costs->scope->forest;
	const struct node *first = outline->root.children;

	if (!outline->root.child_count || !part_is_group(first->part))
		return NULL;

	const uint32_t *numbers = costs_groups(outline->costs, first->part.kind);
	bool *groups = xcalloc((size_t)forest->process_count + 1, sizeof(bool));

	forest_for_each(process, forest)
		groups[numbers[process->id]] |= search->processes[process->id] & ~HIT_DESCENDANT;
	return groups;
}

struct node *search_next(const struct search *search, struct outline *outline, struct node *top,
			 struct node *from, bool backward)
{
	if (!search->text)
		return NULL;

	AUTO_FREE bool *groups = mark_groups(search, outline);
	struct hunt hunt = { search, outline, groups };
	struct node *node = from;

	do {
		if (backward)
			node = node_before(top, node, enter_if_promising, &hunt) ?:
				       node_last(top, enter_if_promising, &hunt);
		else
			node = node_after(top, node, enter_if_promising, &hunt) ?: top;
		if (search_matches(search, outline->costs, node))
			return node;
	} while (node != from);
	return NULL;
}

static bool enter_if_heavier(void *context, struct node *node)
{
	struct hunt *hunt = context;

	if (hunt->heaviest && node->weight <= hunt->heaviest->weight)
		return false;
	if (hunt->heaviest && !node->grown && may_hold_match(hunt, node->part) &&
	    hunt->growths_left-- <= 0)
		return false;
	return enter_if_promising(hunt, node);
}

struct node *search_heaviest(const struct search *search, struct outline *outline, struct node *top)
{
	if (!search->text)
		return NULL;

	AUTO_FREE bool *groups = mark_groups(search, outline);
	struct hunt hunt = { search, outline, groups, .growths_left = MAX_GROWTHS };

	for (struct node *node = top; node; node = node_after(top, node, enter_if_heavier, &hunt)) {
		if (search_matches(search, outline->costs, node) &&
		    (!hunt.heaviest || node->weight > hunt.heaviest->weight))
			hunt.heaviest = node;
	}
	return hunt.heaviest;
}
