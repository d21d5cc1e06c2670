/*
 * A call tree as rows. Compilers run a hundred frames deep, so a line is indented only where the
 * tree branches: an only child stands right under its parent.
 */
#include "analyze/profile/flat.h"
#include "analyze/profile/tables.h"
#include "base/path.h"
#include "base/terminal.h"

struct guides {
	const char *branch, *last_branch, *through, *blank;
};

static const struct guides ascii_guides = { "+- ", "+- ", "|  ", "   " };
static const struct guides unicode_guides = { "├─ ", "└─ ", "│  ", "   " };

/* What is drawn before the names of a node's descendants, for each node on the current path. */
struct margin {
	const struct guides *guides;
	struct text text;
	VEC(size_t) length_by_depth;
};

/* Returns the guide that follows the margin on the node's own line. */
static const char *margin_enter(struct margin *margin, const struct calltree *tree, uint32_t index)
{
	const struct call_node *node = &tree->nodes.items[index];
	bool only_child = !node->next_sibling &&
			  tree->nodes.items[node->parent].first_child == index;

	vec_resize(&margin->length_by_depth, node->depth);
	text_truncate(&margin->text, vec_last(&margin->length_by_depth));
	if (!only_child)
		text_add(&margin->text,
			 node->next_sibling ? margin->guides->through : margin->guides->blank);
	vec_push(&margin->length_by_depth, margin->text.count);
	if (only_child)
		return "";
	return node->next_sibling ? margin->guides->branch : margin->guides->last_branch;
}

static struct table *create_table(const struct weights *weights)
{
	static const struct column columns[] = {
		{ "id", COLUMN_INTEGER, FOR_PROGRAMS },
		{ "parent_id", COLUMN_INTEGER, FOR_PROGRAMS },
		{ "depth", COLUMN_INTEGER, FOR_PROGRAMS },
		{ "tool", COLUMN_TEXT, FOR_PROGRAMS },
		{ "function", COLUMN_TEXT, FOR_PROGRAMS },
		{ "module", COLUMN_TEXT, FOR_PROGRAMS },
		{},
	};
	struct table *table = table_create(columns);

	flat_add_weight_columns(table, weights);
	table_add_column(table, (struct column){ "function", COLUMN_TEXT, FOR_PEOPLE });
	return table;
}

struct table *calltree_table(const struct scope *scope, const struct weights *weights,
			     const struct calltree *tree)
{
	struct margin margin = { terminal_of(stdout).unicode ? &unicode_guides : &ascii_guides };
	struct table *table = create_table(weights);

	for (uint32_t index = calltree_next(tree, 0); index; index = calltree_next(tree, index)) {
		const struct call_node *node = &tree->nodes.items[index];
		const char *name = calltree_name(tree, scope, index);
		const char *guide = margin_enter(&margin, tree, index);
		bool is_tool = tree->by_tool && node->depth == 1;
		const char *module = stacks_function_module(scope->stacks, node->function_id);
		/* Many scripts have a `main`. No other code of the user's has a module. */
		const char *script = weights->kind == WEIGHT_CODE && module ? path_base(module) :
									      "";

		table_int(table, index);
		table_int(table, node->parent ? node->parent : UNKNOWN);
		table_int(table, node->depth - 1);
		table_text(table, scope->forest->tools[node->tool_id]);
		table_text(table, is_tool ? NULL : name);
		table_text(table, module);
		flat_add_weights(table, weights, node->self, node->total);
		table_printf(table, "%.*s%s%s%s%s",
			     (int)margin.length_by_depth.items[node->depth - 1],
			     text_string(&margin.text), guide, name, *script ? " in " : "", script);
	}
	vec_deinit(&margin.text);
	vec_deinit(&margin.length_by_depth);
	return table;
}
