/* The root causes, and the chain to one output, as rows. */
#include "analyze/why/why.h"

#include "toolchain/records/builds.h"

static const struct column root_columns[] = {
	{ "cpu_ns", COLUMN_DURATION },
	{ "steps", COLUMN_COUNT },
	{ "cause", COLUMN_TEXT },
	{ "path", COLUMN_PATH },
	{ "detail", COLUMN_TEXT },
	{ "unchanged_steps", COLUMN_COUNT, FOR_PROGRAMS },
	{ "process_id", COLUMN_INTEGER, FOR_PROGRAMS },
	{},
};

static const struct column chain_columns[] = {
	{ "cpu_ns", COLUMN_DURATION },
	{ "steps", COLUMN_COUNT, FOR_PROGRAMS },
	{ "cause", COLUMN_TEXT },
	{ "path", COLUMN_PATH },
	{ "output", COLUMN_PATH, .title = "led to" },
	{ "detail", COLUMN_TEXT },
	{ "process_id", COLUMN_INTEGER, FOR_PROGRAMS },
	{},
};

char *why_in_one_line(const struct why *why)
{
	const struct root *only = NULL;
	int64_t steps = 0, roots = 0;

	vec_for_each(root, &why->roots) {
		only = root->steps ? root : only;
		roots += root->steps > 0;
		steps += root->steps;
	}
	if (!only)
		return xstrdup(why->jobs.list.count > 1 ?
				       "No step that was built passes the filters." :
				       "Nothing was rebuilt.");
	if (roots > 1 || !only->clean)
		return NULL;
	return xasprintf(
		"This was a clean build: %s step%s made outputs that were missing, in %s of CPU.",
		format_count(steps).text, steps == 1 ? "" : "s",
		format_duration(only->cpu_ns).text);
}

static struct table *create_table(const struct why *why, const struct column *columns)
{
	struct table *table = table_create(columns);

	table_set_directory(table, why->jobs.steps->scope->run->cwd);
	return table;
}

struct table *why_table(const struct why *why)
{
	struct table *table = create_table(why, root_columns);

	vec_for_each(root, &why->roots) {
		if (!root->steps)
			continue;
		table_int(table, root->cpu_ns);
		table_int(table, root->steps);
		table_text(table, why_cause_name(root->cause));
		table_text(table, root->path);
		if (root->unchanged_steps && root->cause != WHY_SAME_BYTES)
			table_printf(table, "%s; %s step%s changed nothing", root->detail,
				     format_count(root->unchanged_steps).text,
				     root->unchanged_steps == 1 ? "" : "s");
		else
			table_text(table, root->detail);
		table_int(table, root->unchanged_steps);
		table_int(table, why->jobs.list.items[root->job].main_id);
	}
	return table;
}

static bool path_matches(const char *path, const char *wanted)
{
	size_t extra = strlen(path) - strlen(wanted);

	return ends_with(path, wanted) && (!extra || (*wanted != '/' && path[extra - 1] == '/'));
}

static bool output_matches(const char *output, const char *wanted)
{
	AUTO_FREE char *published = cargo_published_output(output);
	AUTO_FREE char *hyphenated = xstrdup(published);

	/* rustc has underscores where the name of a program has hyphens. */
	for (char *at = hyphenated ? strrchr(hyphenated, '/') : NULL; at && (at = strchr(at, '_'));)
		*at = '-';
	return path_matches(output, wanted) ||
	       (published && (path_matches(published, wanted) || path_matches(hyphenated, wanted)));
}

/* The last job that made such a file, or 0. */
static uint32_t find_maker(const struct why *why, const char *wanted)
{
	for (size_t index = why->jobs.list.count - 1; index; index--)
		vec_for_each(output, &why->jobs.list.items[index].outputs)
			if (output_matches(*output, wanted))
				return index;
	return 0;
}

struct table *why_chain_table(const struct why *why, const char *path)
{
	AUTO_VEC u32_vec chain = {};

	for (uint32_t index = find_maker(why, path); index; index = why->reasons[index].maker)
		vec_push(&chain, index);
	if (!chain.count)
		return NULL;

	struct table *table = create_table(why, chain_columns);

	while (chain.count) {
		uint32_t index = vec_pop(&chain);
		const struct job *job = &why->jobs.list.items[index];
		const struct reason *reason = &why->reasons[index];

		table_int(table, job->cpu_ns);
		table_int(table, 1);
		table_text(table, why_cause_name(reason->cause));
		table_text(table, reason->path);
		table_text(table,
			   chain.count ? why->reasons[vec_last(&chain)].path : job_output(job));
		table_text(table, reason->detail);
		table_int(table, job->main_id);
	}
	return table;
}
