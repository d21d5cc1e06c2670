/* Gathering what the page shows. */
#include "analyze/html/content.h"

#include "analyze/advice/advice.h"
#include "analyze/critical_path/critical_path.h"
#include "analyze/sources/sources.h"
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

static void list_omissions(struct content *content, size_t cut_commands)
{
	string_vec *omissions = &content->omissions;

	if (content->boxes.folded)
		vec_push(
			omissions,
			xasprintf(
				"%s processes of %s or less are folded together under their parents; --max-processes keeps more",
				format_count(content->boxes.folded).text,
				format_duration(content->boxes.longest_folded_ns).text));
	if (content->samples.kept.count < (size_t)content->samples.seen.samples)
		vec_push(
			omissions,
			xasprintf(
				"flame graphs and phases are drawn from %s of the %s samples; --max-samples keeps more",
				format_count(content->samples.kept.count).text,
				format_count(content->samples.seen.samples).text));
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

static struct error *gather_schedule(struct content *content)
{
	AUTO_GRAPH struct graph *graph = NULL;

	TRY(cpu_load_read(content->scope, LOAD_SLICES, &content->cpu));
	TRY(memory_load_read(content->scope, LOAD_SLICES, &content->memory));
	TRY(graph_create(content->scope, &graph));
	content->critical_path = critical_path_table(graph);
	return advice_table(graph, UNKNOWN, &content->advice);
}

struct error *content_gather(struct content *content, struct scope *scope,
			     struct content_limits limits)
{
	content->scope = scope;
	boxes_build(&content->boxes, scope, limits.boxes);
	if (content->boxes.all.count == 1)
		return error_remedy(error_new("there is no process to show"), "loosen the filters");
	content->tools = totals_by_tool(&scope->selection);
	TRY(db_preload_strings(scope->db));
	TRY(db_preload_cmdlines(scope->db));
	TRY(gather_schedule(content));
	TRY(phases_create(scope, NULL, &content->phases));
	TRY(sources_table(scope, content->phases, SOURCES_BY_FILE, &content->sources));
	source_index_init(&content->source_index, scope->forest, false);
	TRY(page_samples_read(&content->samples, scope, content->phases, &content->boxes,
			      limits.samples));
	list_omissions(content, fit_commands(content));
	return list_notes(content);
}

void content_deinit(struct content *content)
{
	phases_destroy_cleanup(&content->phases);
	vec_deinit(&content->tools);
	boxes_deinit(&content->boxes);
	page_samples_deinit(&content->samples);
	source_index_deinit(&content->source_index);
	cpu_load_deinit(&content->cpu);
	memory_load_deinit(&content->memory);
	table_destroy_cleanup(&content->critical_path);
	table_destroy_cleanup(&content->advice);
	table_destroy_cleanup(&content->sources);
	string_vec_deinit(&content->omissions);
	string_vec_deinit(&content->notes);
}
