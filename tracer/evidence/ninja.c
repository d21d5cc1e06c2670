/*
 * The evidence about the steps that one ninja ran. Its log, as it was before and is now, tells
 * which they were and when each had last run. Its manifest and .ninja_deps tell their inputs.
 */
#include "base/path.h"
#include "toolchain/ninja_file.h"
#include "toolchain/records/builds.h"
#include "toolchain/records/command_files.h"
#include "toolchain/records/ninja_logs.h"
#include "tracer/evidence/inquiry.h"

/* A file that the log or the manifest names. */
struct node {
	struct ninja_log_entry old; /* its `output` is not kept */
	struct fact before; /* only if `seen` */
	const struct ninja_deps_entry *old_deps, *new_deps;
	uint32_t visited_by; /* the last step that has had it as an input, plus 1 */
	uint32_t first_input, input_count; /* in ninja.inputs, if it is phony */
	bool logged, carried_over, seen, ran, new_command, phony;
	bool kept; /* it has been stored as up to date, which shows that the build was not clean */
};

/* A step that ran. */
struct edge {
	u32_vec outputs, inputs;
};

struct ninja {
	struct inquiry *inquiry;
	struct task *task;
	struct build_place build;
	struct dict paths; /* absolute, in the order of `nodes` */
	VEC(struct node) nodes;
	u32_vec inputs;
	VEC(struct edge) edges;
	size_t old_entries; /* how many of those that are left in the new log come from the old one
			     */
	bool compacted; /* ninja has written the log afresh, with one entry for each output */
	bool ran_anything;
	struct ninja_deps deps;
	u32_vec node_of_dep;
};

static uint32_t node_index(struct ninja *ninja, const char *name)
{
	AUTO_FREE char *path = path_absolute(ninja->build.directory, name);
	uint32_t index = dict_at_string(&ninja->paths, path)->index;

	vec_resize(&ninja->nodes, ninja->paths.entries.count);
	return index;
}

/* It lasts until another node is added. */
static struct node *node_named(struct ninja *ninja, const char *name)
{
	uint32_t index = node_index(ninja, name);

	return &ninja->nodes.items[index];
}

static const char *path_of(const struct ninja *ninja, uint32_t index)
{
	return ninja->paths.entries.items[index]->key;
}

static void add_old_entry(void *context, const struct ninja_log_entry *entry)
{
	struct ninja *ninja = context;
	struct node *node = node_named(ninja, entry->output);

	node->old = *entry;
	node->logged = true;
	ninja->old_entries += !ninja->compacted;
}

static void add_new_entry(void *context, const struct ninja_log_entry *entry)
{
	struct ninja *ninja = context;

	if (ninja->old_entries) {
		ninja->old_entries--;
		return;
	}

	struct node *node = node_named(ninja, entry->output);
	bool same_command = node->logged && entry->command_hash == node->old.command_hash;

	if (ninja->compacted && same_command && entry->run == node->old.run &&
	    !TAKE(node->carried_over, true)) {
		node->old.modified_ns =
			entry->modified_ns; /* `ninja -t restat` may have changed it */
		return;
	}
	if (!TAKE(node->ran, true))
		node->new_command = node->logged && !same_command;
	ninja->ran_anything = true;
}

static bool read_log_file(const struct ninja *ninja, const char *name, size_t limit,
			  struct text *out)
{
	AUTO_FREE char *path = path_absolute(ninja->task->posted.log_directory, name);

	return file_read(&ninja->task->posted.rights, path, limit, out) && out->count < limit;
}

static void read_logs(struct ninja *ninja)
{
	const char *old = ninja->task->posted.log;
	AUTO_TEXT struct text log = {};

	if (!read_log_file(ninja, NINJA_LOG, NINJA_LOG_MAX_BYTES, &log))
		text_truncate(&log, 0);
	if (!strcmp(text_string(&log), old) && !ninja->task->failed)
		return;
	ninja->compacted = !starts_with(text_string(&log), old);
	/* A ninja that finds a log of another version discards it. */
	if (!strncmp(text_string(&log), old, strcspn(old, "\n")))
		ninja_log_visit(old, strlen(old), add_old_entry, ninja);
	ninja_log_visit(text_string(&log), log.count, add_new_entry, ninja);
	if (!ninja->task->failed)
		return;
	vec_for_each(output, &ninja->inquiry->failed_outputs.entries)
		node_named(ninja, (*output)->key)->ran = ninja->ran_anything = true;
}

static void add_nodes(struct ninja *ninja, u32_vec *list, const char *names)
{
	ninja_for_each_path(name, names) vec_push(list, node_index(ninja, name));
}

static void add_edge(void *context, const struct ninja_edge *found)
{
	struct ninja *ninja = context;
	struct edge edge = {};

	ninja->inquiry->progress++;
	if (!strcmp(found->rule, "phony")) {
		size_t first = ninja->inputs.count;

		add_nodes(ninja, &ninja->inputs, found->inputs);
		add_nodes(ninja, &ninja->inputs, found->implicit_inputs);
		ninja_for_each_path(output, found->outputs)
		{
			struct node *node = node_named(ninja, output);

			node->phony = true;
			node->first_input = first;
			node->input_count = ninja->inputs.count - first;
		}
	} else if (*found->outputs && node_named(ninja, found->output)->ran) {
		add_nodes(ninja, &edge.outputs, found->outputs);
		add_nodes(ninja, &edge.outputs, found->implicit_outputs);
		add_nodes(ninja, &edge.inputs, found->inputs);
		add_nodes(ninja, &edge.inputs, found->implicit_inputs);
		vec_push(&ninja->edges, edge);
	}
}

static bool read_manifest_file(void *rights, const char *path, size_t limit, struct text *out)
{
	return file_read(rights, path, limit, out);
}

static void read_deps(struct ninja *ninja, const struct text *bytes)
{
	ninja->deps = ninja_deps_parse(bytes->items, bytes->count);
	vec_for_each(path, &ninja->deps.paths)
		vec_push(&ninja->node_of_dep, node_index(ninja, *path));
	vec_for_each(entry, &ninja->deps.entries) {
		struct node *node = &ninja->nodes.items[ninja->node_of_dep.items[entry->output]];

		if (node->logged && entry->modified_ns < ninja->task->start_ns)
			node->old_deps = entry;
		node->new_deps = entry;
	}
}

static void add_deps(const struct ninja *ninja, const struct ninja_deps_entry *entry, u32_vec *list)
{
	struct cursor inputs = entry ? entry->inputs : (struct cursor){};

	for (uint32_t path; ninja_deps_next_input(&ninja->deps, &inputs, &path);)
		vec_push(list, ninja->node_of_dep.items[path]);
}

static void add_fact(const struct ninja *ninja, enum fact_kind kind, uint32_t output,
		     const char *input)
{
	facts_add(&ninja->task->found, fact_about(kind, path_of(ninja, output), input));
}

static void inquire_into_output(const struct ninja *ninja, uint32_t output)
{
	const struct node *node = &ninja->nodes.items[output];
	const char *path = path_of(ninja, output);

	if (node->seen)
		facts_add(&ninja->task->found, node->before);
	if (!node->logged)
		add_fact(ninja, FACT_UNLOGGED, output, NULL);
	if (node->new_command)
		add_fact(ninja, FACT_NEW_COMMAND, output, NULL);
	inquiry_add_result(ninja->inquiry, ninja->task, path, file_is_source(path));
}

static void compare_input(const struct ninja *ninja, uint32_t output, uint32_t input)
{
	const struct node *node = &ninja->nodes.items[input];
	const char *path = path_of(ninja, input);
	struct file_state state = inquiry_state(ninja->inquiry, ninja->task, path);

	if (state.presence == PRESENCE_MISSING &&
	    (node->ran || node->phony || file_is_source(path)))
		add_fact(ninja, FACT_ABSENT, output, path);
	else
		inquiry_compare(ninja->inquiry, ninja->task, path_of(ninja, output),
				ninja->nodes.items[output].old.modified_ns, path);
}

/* A phony input stands for its own inputs, which join the end of the list. */
static void inquire_into_inputs(struct ninja *ninja, struct edge *edge)
{
	uint32_t output = edge->outputs.items[0], mark = edge - ninja->edges.items + 1;
	const struct node *made = &ninja->nodes.items[output];
	bool compares = made->logged && !(made->seen && made->before.kind == FACT_MISSING);
	AUTO_VEC u32_vec used_now = {};

	if (compares && made->new_deps && !made->old_deps) {
		AUTO_FREE char *list = path_absolute(ninja->task->posted.log_directory, NINJA_DEPS);

		add_fact(ninja, FACT_ABSENT, output, list);
	}
	add_deps(ninja, made->old_deps, &edge->inputs);
	for (size_t i = 0; i < edge->inputs.count; i++) {
		uint32_t input = edge->inputs.items[i];
		struct node *node = &ninja->nodes.items[input];

		if (TAKE(node->visited_by, mark) == mark)
			continue;
		for (uint32_t k = 0; k < node->input_count; k++)
			vec_push(&edge->inputs, ninja->inputs.items[node->first_input + k]);
		if (node->input_count)
			continue;
		if (compares)
			compare_input(ninja, output, input);
		else if (node->logged && node->seen && !node->ran && !TAKE(node->kept, true) &&
			 file_is_generic_output(path_of(ninja, input)))
			facts_add(&ninja->task->found, node->before);
		inquiry_add_contents(ninja->inquiry, ninja->task, path_of(ninja, input));
	}
	add_deps(ninja, made->new_deps, &used_now);
	vec_for_each(input, &used_now)
		if (!TAKE(ninja->nodes.items[*input].visited_by, mark))
			inquiry_add_contents(ninja->inquiry, ninja->task, path_of(ninja, *input));
	vec_deinit(&edge->inputs);
}

/* The step that writes the manifest runs only for a newer input, whatever the log says of it. */
static void excuse_manifest(struct node *manifest)
{
	if (!TAKE(manifest->logged, true))
		manifest->old.modified_ns = manifest->seen ? manifest->before.modified_ns :
							     INT64_MAX;
	manifest->new_command = false;
}

static void inquire_into_edges(struct ninja *ninja)
{
	struct cursor facts = ninja->task->posted.facts;

	for (struct fact before; facts_next(&facts, &before);) {
		struct node *node = node_named(ninja, before.output);

		node->before = before;
		node->seen = task_trusts(ninja->task, &before);
	}
	excuse_manifest(node_named(ninja, ninja->build.manifest));
	vec_for_each(edge, &ninja->edges) {
		uint32_t first = edge->outputs.items[0];

		inquire_into_output(ninja, first);
		vec_for_each(output, &edge->outputs) {
			if (*output == first)
				continue;
			add_fact(ninja, FACT_ALSO_MADE, first, path_of(ninja, *output));
			inquire_into_output(ninja, *output);
		}
		inquire_into_inputs(ninja, edge);
	}
}

static void ninja_deinit(struct ninja *ninja)
{
	vec_for_each(edge, &ninja->edges) {
		vec_deinit(&edge->outputs);
		vec_deinit(&edge->inputs);
	}
	vec_deinit(&ninja->edges);
	vec_deinit(&ninja->inputs);
	vec_deinit(&ninja->nodes);
	vec_deinit(&ninja->node_of_dep);
	ninja_deps_deinit(&ninja->deps);
	dict_deinit(&ninja->paths);
	build_place_deinit(&ninja->build);
}

void inquire_into_ninja(struct inquiry *inquiry, struct task *task)
{
	const struct invocation invocation = exec_event_invocation(&task->event->exec);
	const struct tool_files files = { read_manifest_file, .context = &task->posted.rights };
	AUTO(ninja_deinit) struct ninja ninja = { inquiry, task, build_place_find(&invocation) };
	AUTO_TEXT struct text deps = {};

	read_logs(&ninja);
	if (!ninja.ran_anything)
		return;
	ninja_file_read(&(struct ninja_reader){ &files, add_edge, &ninja, .whole_graph = true },
			ninja.build.directory, ninja.build.manifest);
	if (read_log_file(&ninja, NINJA_DEPS, NINJA_DEPS_MAX_BYTES, &deps))
		read_deps(&ninja, &deps);
	inquire_into_edges(&ninja);
}
