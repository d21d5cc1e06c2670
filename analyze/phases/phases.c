/* Classifying stacks by phase, with each function and each stack node looked at once. */
#include "analyze/phases/phases.h"

#include "analyze/phases/rules.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"

#define MAX_RULES_BYTES MIB

EMBED(builtin_rules, "analyze/phases/builtin.rules");

/* In place of a function's phase, if its first rule names a caller. */
#define DEPENDS_ON_CALLER RULES_MAX_PHASES
#define NOT_YET_CLASSIFIED (RULES_MAX_PHASES + 1)

/* Shared by the tools that have the same sections. */
struct classifier {
	VEC(const struct rule_section *) sections;
	uint8_t *by_function, *by_stack; /* a phase, or NOT_YET_CLASSIFIED */
};

struct phases {
	const struct stacks *stacks;
	struct rules rules;
	struct dict classifiers; /* by their lists of sections */
	struct classifier **by_tool; /* NULL for a tool with no rules */
};

static struct error *load_user_rules(struct rules *rules, const char *path)
{
	AUTO_FCLOSE FILE *file = fopen(path, "re");
	AUTO_TEXT struct text contents = {};

	if (!file || !text_read_fd(&contents, fileno(file), MAX_RULES_BYTES + 1))
		return error_from_errno("cannot read the rules in %s", path);
	if (contents.count > MAX_RULES_BYTES)
		return error_remedy(error_new("%s is over %s, too large to be rules", path,
					      format_size(MAX_RULES_BYTES).text),
				    "--rules takes a text file; the recording goes last");
	TRY(rules_parse(rules, path, text_string(&contents), contents.count));
	if (!rules->patterns.entries.count)
		return error_remedy(error_new("%s holds no rules", path),
				    "leave out --rules to use the built-in ones alone");
	return NULL;
}

static uint8_t *unclassified(size_t count)
{
	return memset(xmalloc(count), NOT_YET_CLASSIFIED, count);
}

static struct classifier *find_classifier(struct phases *phases, const char *tool,
					  const char *program)
{
	struct classifier wanted = {};

	vec_for_each(section, &phases->rules.sections)
		if (rules_section_has_tool(section, tool) ||
		    (*program && rules_section_has_tool(section, program)))
			vec_push(&wanted.sections, section);
	if (!wanted.sections.count)
		return NULL;

	union map_value *shared = &dict_at(&phases->classifiers, wanted.sections.items,
					   wanted.sections.count * vec_item_size(&wanted.sections))
					   ->value;

	if (shared->pointer) {
		vec_deinit(&wanted.sections);
		return shared->pointer;
	}
	wanted.by_function = unclassified(phases->stacks->functions.count);
	wanted.by_stack = unclassified(phases->stacks->nodes.count);
	wanted.by_stack[0] = PHASE_OTHER;
	return shared->pointer = xmemdup(&wanted, sizeof(wanted));
}

/* A tool also goes by the name of its binary, since `cc` may be clang. */
static void assign_classifiers(struct phases *phases, const struct forest *forest)
{
	AUTO_FREE const char **programs = forest_tool_programs(forest);

	phases->by_tool = xcalloc((size_t)forest->tool_count + 1, sizeof(*phases->by_tool));
	for (uint32_t id = 1; id <= forest->tool_count; id++)
		phases->by_tool[id] = find_classifier(phases, forest_tool_name(forest, id),
						      path_base(programs[id] ?: ""));
}

struct error *phases_create(struct scope *scope, const char *rules_path, struct phases **out)
{
	AUTO_PHASES struct phases *phases = NEW(struct phases);

	if (rules_path)
		TRY(load_user_rules(&phases->rules, rules_path));
	TRY(rules_parse(&phases->rules, "the built-in rules", builtin_rules,
			builtin_rules_end - builtin_rules));
	TRY(scope_load_stacks(scope));
	phases->stacks = scope->stacks;
	assign_classifiers(phases, scope->forest);
	*out = TAKE_PTR(phases);
	return NULL;
}

void phases_destroy(struct phases *phases)
{
	vec_for_each(entry, &phases->classifiers.entries) {
		struct classifier *classifier = (*entry)->value.pointer;

		vec_deinit(&classifier->sections);
		free(classifier->by_function);
		free(classifier->by_stack);
		free(classifier);
	}
	dict_deinit(&phases->classifiers);
	rules_deinit(&phases->rules);
	free(phases->by_tool);
	free(phases);
}

static unsigned match_function(const struct classifier *classifier, const char *name,
			       const char *caller)
{
	vec_for_each(section, &classifier->sections) {
		const struct rule *rule = rules_section_find(*section, name, caller);

		if (rule)
			return rule->caller && !caller ? DEPENDS_ON_CALLER : rule->phase;
	}
	return RULE_NO_PHASE;
}

static const char *node_name(const struct stacks *stacks, uint32_t stack_id)
{
	return stacks_function_name(stacks, stacks_function_id(stacks, stack_id));
}

/* The phase that the node itself marks. */
static unsigned node_marker(const struct stacks *stacks, struct classifier *classifier,
			    uint32_t stack_id)
{
	uint8_t *answer = &classifier->by_function[stacks_function_id(stacks, stack_id)];

	if (*answer == NOT_YET_CLASSIFIED)
		*answer = match_function(classifier, node_name(stacks, stack_id), NULL);
	if (*answer != DEPENDS_ON_CALLER)
		return *answer;
	return match_function(classifier, node_name(stacks, stack_id),
			      node_name(stacks, stacks->nodes.items[stack_id].parent_id));
}

unsigned phases_classify(struct phases *phases, uint32_t tool_id, uint32_t stack_id)
{
	struct classifier *classifier = phases->by_tool[tool_id];
	const struct stack_node *nodes = phases->stacks->nodes.items;
	uint32_t decider = stack_id;

	if (!classifier)
		return PHASE_NONE;
	while (classifier->by_stack[decider] == NOT_YET_CLASSIFIED) {
		unsigned marker = node_marker(phases->stacks, classifier, decider);

		if (marker == RULE_NO_PHASE)
			decider = nodes[decider].parent_id;
		else
			classifier->by_stack[decider] = marker;
	}
	for (uint32_t id = stack_id; id != decider; id = nodes[id].parent_id)
		classifier->by_stack[id] = classifier->by_stack[decider];
	return classifier->by_stack[decider];
}

unsigned phases_count(const struct phases *phases)
{
	return phases->rules.phases.entries.count;
}

const char *phases_name(const struct phases *phases, unsigned phase)
{
	return phase == PHASE_NONE ? NULL : phases->rules.phases.entries.items[phase]->key;
}
