/* The caption of each row. */
#include "analyze/browse/describe.h"

#include "base/path.h"

/* No row is wider, and a command line may run to megabytes. */
#define CAPTION_MAX_BYTES 2048

static const char *after_first_word(const char *at)
{
	for (char quote = 0; *at && (quote || *at != ' '); at++) {
		if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '\'' || *at == '"'))
			quote = *at;
		else if (!quote && *at == '\\' && at[1])
			at++;
	}
	return *at ? at + 1 : at;
}

static void caption_process(const struct costs *costs, const struct node *node, struct caption *out)
{
	const struct forest *forest = costs->scope->forest;
	const struct process_row *process = &forest->processes[node->part.id];
	const char *tool = forest_tool_name(forest, process->tool_id);
	const char *arguments = after_first_word(db_cmdline(forest->db, process->command_id) ?: "");
	const char *subject = path_base(
		sources_subject(db_string(forest->db, process->source_id), db_string(forest->db, process->output_id)) ?:
			"");
	bool own = node->part.kind == PART_OWN;

	out->expandable &= (!own && forest->links[process->id].first_child) ||
			   process->samples > 0 || costs->has_only_code;
	if (own && (!node->parent || node->parent->part.kind == PART_PROCESS)) {
		text_printf(&out->name, "[%s itself]", tool);
		return;
	}
	if (process_failed(process))
		text_add(&out->failure, process_status(process).text);
	if (node->part.kind == PART_STEP) {
		AUTO_FREE char *name = steps_name(&costs->steps, process->id);

		text_add(&out->name, name);
		return;
	}
	text_add(&out->name, tool);
	if (!own && !string_equal(subject, tool) && !starts_with(arguments, subject))
		text_add(&out->subject, subject);
	text_append(&out->detail, arguments, strnlen(arguments, CAPTION_MAX_BYTES));
}

/* The file's name comes first, and its directory after it. */
static void caption_path(const struct scope *scope, const char *path, struct caption *out)
{
	path = path_below(scope->run->cwd, path);
	text_add(&out->name, path_base(path));
	text_append(&out->detail, path, path_base(path) - path);
}

static void caption_function(const struct scope *scope, uint32_t id, struct caption *out)
{
	const char *name = stacks_function_name(scope->stacks, id);
	const char *module = path_base(stacks_function_module(scope->stacks, id) ?: "");

	if (*name == '/' && !*module) {
		caption_path(scope, name, out);
		return;
	}
	text_add(&out->name, name);
	if (!starts_with(name, module))
		text_add(&out->detail, module);
}

static void caption_target(const struct costs *costs, uint32_t number, struct caption *out)
{
	const char *directory = number ? costs->targets.rows.items[number - 1].directory : NULL;
	const char *cwd = costs->scope->run->cwd;

	text_add(&out->name,
		 path_below(cwd, costs_name(costs, (struct part){ PART_TARGET, number })));
	if (directory && !string_equal(directory, cwd))
		text_printf(&out->detail, "in %s", path_below(cwd, directory));
}

void describe_caption(const struct outline *outline, const struct node *node, struct caption *out)
{
	struct costs *costs = outline->costs;
	const struct scope *scope = costs->scope;
	uint32_t id = node->part.id;

	out->expandable = !node->grown || node->child_count;
	switch (node->part.kind) {
	case PART_RUN:
		text_add(&out->name, scope->run->event ?: CPU_CLOCK_EVENT);
		break;
	case PART_PROCESS:
	case PART_STEP:
	case PART_OWN:
		caption_process(costs, node, out);
		break;
	case PART_TOOL:
		text_add(&out->name, forest_tool_name(scope->forest, id));
		break;
	case PART_SOURCE:
		caption_path(scope, costs_name(costs, node->part), out);
		break;
	case PART_TARGET:
		caption_target(costs, id, out);
		break;
	case PART_FUNCTION:
		caption_function(scope, id, out);
		break;
	case PART_UNSAMPLED:
		text_add(&out->name, "[not sampled]");
		break;
	}
}

void caption_deinit(struct caption *caption)
{
	vec_deinit(&caption->name);
	vec_deinit(&caption->subject);
	vec_deinit(&caption->detail);
	vec_deinit(&caption->failure);
}
