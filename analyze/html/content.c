/* Gathering what the page shows. */
#include "analyze/html/content.h"

#include "analyze/advice/advice.h"
#include "analyze/critical_path/critical_path.h"
#include "analyze/redaction.h"
#include "analyze/sources/sources.h"
#include "base/escape.h"
#include "base/text.h"
#include "base/units.h"
#include "schema/read/tables.h"

#define LOAD_SLICES 2000
#define MAX_STORED_NOTES 10

/* All command lines together, which a browser must hold in one string; and the longest of them. */
#define COMMANDS_BYTES (48 * MIB)
#define LONGEST_COMMAND_BYTES (128 * KIB)

/* Lowers the length at which command lines are cut until they fit. Returns how many are cut. */
static size_t fit_commands(struct content *content)
{
	AUTO_VEC i64_vec lengths = {};

	vec_for_each(box, &content->boxes.all)
		vec_push(&lengths,
			 strlen(db_cmdline(content->scope->db, box->process->command_id) ?: ""));
	for (int64_t longest = LONGEST_COMMAND_BYTES;; longest /= 2) {
		int64_t bytes = 0, cut = 0;

		vec_for_each(length, &lengths) {
			bytes += MIN(*length, longest);
			cut += *length > longest;
		}
		content->command_bytes = longest;
		if (bytes <= COMMANDS_BYTES)
			return cut;
	}
}

static void note_thinning(string_vec *omissions, const struct page_samples *samples)
{
	if (samples->kept.count < (size_t)samples->seen.samples)
		vec_push(
			omissions,
			xasprintf(
				"flame graphs are drawn from %s of the %s %ss; --max-samples keeps more",
				format_count(samples->kept.count).text,
				format_count(samples->seen.samples).text,
				weight_words(samples->kind)->noun));
}

static void list_omissions(struct content *content, size_t cut_commands)
{
	string_vec *omissions = &content->omissions;
	int64_t grain_ns = MAX(content->cpu_pieces.grain_ns, content->memory_pieces.grain_ns);

	if (content->boxes.folded)
		vec_push(
			omissions,
			xasprintf(
				"%s processes of %s or less are folded together under their parents; --max-processes keeps more",
				format_count(content->boxes.folded).text,
				format_duration(content->boxes.longest_folded_ns).text));
	note_thinning(omissions, &content->samples);
	note_thinning(omissions, &content->code);
	if (grain_ns)
		vec_push(
			omissions,
			xasprintf(
				"the CPU time and memory of a span are known only to the nearest %s; --from and --to keep more",
				format_duration(grain_ns).text));
	if (content->scripts.left_out)
		vec_push(omissions,
			 xasprintf("the last %s commands have no script to copy; rerun prints one",
				   format_count(content->scripts.left_out).text));
	if (cut_commands)
		vec_push(
			omissions,
			xasprintf(
				"%s command line%s cut at %s; stackpulse-tree -C prints them whole",
				format_count(cut_commands).text,
				cut_commands == 1 ? " is" : "s are",
				format_size(content->command_bytes).text));
}

static struct error *list_notes(struct content *content)
{
	const struct scope *scope = content->scope;
	AUTO_VEC note_row_vec stored = {};
	AUTO(dict_deinit) struct dict kinds = {};

	if (!string_equal(scope->run->state, "complete"))
		vec_push(&content->notes,
			 xasprintf("the recording covers only part of the run (state: %s)",
				   scope->run->state ?: "-"));
	if (db_lacks_log(scope->db))
		vec_push(
			&content->notes,
			xstrdup("the recording was copied without its -wal file, so its last rows may be missing"));
	if (scope->run->lost_records > 0)
		vec_push(&content->notes, xasprintf("the recorder lost %s record%s",
						    format_count(scope->run->lost_records).text,
						    plural(scope->run->lost_records)));
	if (!scope->selection.everything)
		vec_push(&content->notes,
			 xasprintf("filters select %s of the %s processes",
				   format_count(scope->selection.count).text,
				   format_count(scope->forest->process_count).text));
	TRY(notes_load(scope->db, &stored));
	/* The first of each kind stands for the rest. */
	vec_for_each(note, &stored) {
		struct dict_entry *kind = dict_at_string(&kinds, note->kind ?: "");

		if (!kind->value.number++ && kind->index < MAX_STORED_NOTES)
			vec_push(&content->notes, xstrdup(note->message));
	}
	return NULL;
}

static void add_word_option(struct text *out, const char *option, const char *word)
{
	if (!word)
		return;
	text_printf(out, " %s ", option);
	escape_shell_word(out, word);
}

static void add_time_option(struct text *out, const char *option, int64_t ns)
{
	if (ns)
		text_printf(out, " %s %.9gs", option, (double)ns / NS_PER_S);
}

/* Each option follows a space. */
static void describe_filter(struct text *out, const struct filter *filter)
{
	if (filter->pid)
		text_printf(out, " --pid %s", format_integer(filter->pid).text);
	add_word_option(out, "--tool", filter->tool);
	add_word_option(out, "--target", filter->target);
	add_word_option(out, "--match", filter->match);
	add_time_option(out, "--from", filter->from_ns);
	add_time_option(out, "--to", filter->to_ns);
	add_time_option(out, "--min-time", filter->min_time_ns);
	if (filter->failed)
		text_add(out, " --failed");
}

static struct error *gather_baselines(struct content *content,
				      const struct content_request *request)
{
	const struct options *options = request->options;

	TRY(comparison_make(&content->comparison, &request->comparison, options,
			    content->scope->db));
	return redaction_open_scope(&options->redaction,
				    content->comparison.diff.old_path ?:
					    vec_last(&request->comparison.baselines),
				    &(struct filter){}, WHY_FOREST_PARTS, &content->baseline);
}

static struct error *gather_load(struct content *content)
{
	const struct scope *scope = content->scope;

	TRY(cpu_load_read(scope, LOAD_SLICES, &content->cpu));
	TRY(memory_load_read(scope, LOAD_SLICES, &content->memory));
	content->cpu_pieces = pieces_of_cpu(&content->cpu, &content->boxes, scope->forest);
	content->memory_pieces = pieces_of_memory(&content->memory, &content->boxes, scope->forest);
	return NULL;
}

static struct error *gather_schedule(struct content *content)
{
	TRY(graph_create(content->scope, &content->graph));
	TRY(failures_find(&content->graph->steps, &content->failures));
	TRY(causes_find(&content->causes, &content->graph->steps, content->baseline));
	content->targets = targets_collect(&content->graph->steps, TARGETS_BY_TARGET);
	content->critical_path = critical_path_table(content->graph);
	return advice_table(content->graph, UNKNOWN, &content->advice);
}

static struct error *gather_samples(struct content *content, int64_t limit)
{
	struct scope *scope = content->scope;

	TRY(phases_create(scope, NULL, &content->phases));
	TRY(sources_table(scope, content->phases, SOURCES_BY_FILE, &content->sources));
	TRY(page_samples_read(&content->samples, scope, WEIGHT_SAMPLED, content->phases,
			      &content->boxes, limit));
	return page_samples_read(&content->code, scope, WEIGHT_CODE, NULL, &content->boxes, limit);
}

struct error *content_gather(struct content *content, struct scope *scope,
			     const struct content_request *request)
{
	content->scope = scope;
	describe_filter(&content->filter, &request->options->filter);
	boxes_build(&content->boxes, scope, request->max_boxes);
	if (content->boxes.all.count == 1)
		return error_remedy(error_new("there is no process to show"), "loosen the filters");
	if (request->comparison.baselines.count)
		TRY(gather_baselines(content, request));
	content->tools = totals_by_tool(&scope->selection);
	TRY(db_preload_strings(scope->db));
	TRY(db_preload_cmdlines(scope->db));
	source_index_init(&content->source_index, scope->forest, false);
	TRY(gather_load(content));
	TRY(gather_schedule(content));
	TRY(gather_samples(content, request->max_samples));

	size_t cut_commands = fit_commands(content);

	content->scripts = scripts_of(scope, &content->boxes, content->command_bytes);
	list_omissions(content, cut_commands);
	return list_notes(content);
}

void content_deinit(struct content *content)
{
	vec_deinit(&content->filter);
	comparison_deinit(&content->comparison);
	causes_deinit(&content->causes);
	scope_close_cleanup(&content->baseline);
	targets_deinit(&content->targets);
	scripts_deinit(&content->scripts);
	graph_destroy_cleanup(&content->graph);
	failures_deinit(&content->failures);
	phases_destroy_cleanup(&content->phases);
	vec_deinit(&content->tools);
	boxes_deinit(&content->boxes);
	page_samples_deinit(&content->samples);
	page_samples_deinit(&content->code);
	source_index_deinit(&content->source_index);
	cpu_load_deinit(&content->cpu);
	memory_load_deinit(&content->memory);
	vec_deinit(&content->cpu_pieces.all);
	vec_deinit(&content->memory_pieces.all);
	table_destroy_cleanup(&content->critical_path);
	table_destroy_cleanup(&content->advice);
	table_destroy_cleanup(&content->sources);
	string_vec_deinit(&content->omissions);
	string_vec_deinit(&content->notes);
}
