/* The boxes as JSON, with the text that they name. */
#include "analyze/html/columns.h"
#include "analyze/html/content.h"

static int64_t in_units(int64_t figure, int64_t unit)
{
	return known(figure) ? figure / unit : UNKNOWN;
}

static uint32_t string_number(struct dict *strings, const char *string)
{
	return dict_at_string(strings, string ?: "")->index;
}

static uint32_t command_number(const struct content *content, struct dict *strings, uint32_t id)
{
	const char *command = db_cmdline(content->scope->db, id) ?: "";

	if (strnlen(command, content->command_bytes + 1) <= content->command_bytes)
		return string_number(strings, command);

	AUTO_FREE char *cut = xasprintf("%.*s [cut]", (int)content->command_bytes, command);

	return string_number(strings, cut);
}

static uint32_t status_number(struct dict *strings, const struct process_row *process)
{
	return string_number(strings, process_status(process).text);
}

/* A helper such as cc1 is named after the source of the compile that it belongs to. */
static const char *subject_of(const struct content *content, const struct process_row *process)
{
	const struct source_index *sources = &content->source_index;

	return sources_subject(source_index_name(sources, sources->by_process[process->id]),
			       db_string(content->scope->db, process->output_id));
}

/* Of a step that has several processes, which the page shows as one box. 0 for any other. */
static uint32_t step_number(const struct content *content, struct dict *strings, uint32_t id)
{
	const struct steps *steps = &content->graph->steps;

	if (steps->places[id].role != ROLE_STEP || !steps->forest->links[id].first_child)
		return 0;

	AUTO_FREE char *name = steps_command_name(steps, id);

	return string_number(strings, name);
}

static uint32_t origin_number(struct db *db, struct dict *strings,
			      const struct process_row *process)
{
	const char *file = db_string(db, process->origin_file_id);

	if (!file || !process->origin_line)
		return string_number(strings, file);

	AUTO_FREE char *place = xasprintf("%s:%u", file, process->origin_line);

	return string_number(strings, place);
}

static void write_box_texts(const struct content *content, struct dict *strings, struct json *json)
{
	const struct boxes *boxes = &content->boxes;
	const struct source_index *sources = &content->source_index;
	struct db *db = content->scope->db;
	int64_t previous = 0;

	WRITE_COLUMN(json, "command", box, &boxes->all,
		     difference(&previous,
				command_number(content, strings, box->process->command_id)));
	WRITE_COLUMN(json, "status", box, &boxes->all, status_number(strings, box->process));
	WRITE_COLUMN(json, "subject", box, &boxes->all,
		     string_number(strings, subject_of(content, box->process)));
	WRITE_COLUMN(json, "step", box, &boxes->all,
		     step_number(content, strings, box->process->id));
	WRITE_COLUMN(json, "origin", box, &boxes->all, origin_number(db, strings, box->process));
	WRITE_COLUMN(json, "cwd", box, &boxes->all,
		     string_number(strings, db_string(db, box->process->cwd_id)));
	WRITE_COLUMN(json, "output", box, &boxes->all,
		     string_number(strings, db_string(db, box->process->output_id)));
	WRITE_COLUMN(
		json, "source", box, &boxes->all,
		string_number(strings,
			      source_index_name(sources, sources->by_process[box->process->id])));
}

static void write_box_figures(const struct content *content, struct json *json)
{
	const struct forest *forest = content->scope->forest;
	const struct boxes *boxes = &content->boxes;
	int64_t id = 0, pid = 0, start_us = 0;

#define COLUMN(key, expression) WRITE_COLUMN(json, key, box, &boxes->all, expression)
	COLUMN("id", difference(&id, box->process->id));
	COLUMN("pid", difference(&pid, box->process->pid));
	COLUMN("parent", box - boxes->all.items - box->parent);
	COLUMN("count", box->count);
	COLUMN("tool", box->process->tool_id);
	COLUMN("start", difference(&start_us, forest_start_ns(box->process) / NS_PER_US));
	COLUMN("end", forest_wall_ns(forest, box->process) / NS_PER_US);
	COLUMN("cpu", in_units(box->process->cpu_ns, NS_PER_US));
	COLUMN("user", in_units(box->process->user_ns, NS_PER_US));
	COLUMN("queued", in_units(box->process->queued_ns, NS_PER_US));
	COLUMN("held", in_units(box->process->held_ns, NS_PER_US));
	COLUMN("blocked", in_units(process_blocked_ns(box->process), NS_PER_US));
	COLUMN("rss", in_units(box->process->max_rss_bytes, KIB));
	COLUMN("failed", box->failed);
	COLUMN("threads", box->process->threads);
	COLUMN("cache", box->process->cache);
	COLUMN("target", content->targets.by_process[box->process->id]);
	COLUMN("rebuild", causes_rebuild_number(&content->causes, box->process->id));
	COLUMN("scriptBefore", content->scripts.by_box[box - boxes->all.items].before);
	COLUMN("scriptAfter", content->scripts.by_box[box - boxes->all.items].after);
	COLUMN("partial", box->process->partial);
#undef COLUMN
}

/* A piece starts so long after the end of the one before, which is mostly 0. */
static void write_pieces(const struct pieces *pieces, const char *key, int64_t unit,
			 struct json *json)
{
	int64_t box = 0, end_us = 0;

	begin_section(json, key);
	WRITE_COLUMN(json, "box", piece, &pieces->all, difference(&box, piece->box));
	WRITE_COLUMN(json, "start", piece, &pieces->all,
		     piece->start_ns / NS_PER_US - TAKE(end_us, piece->end_ns / NS_PER_US));
	WRITE_COLUMN(json, "end", piece, &pieces->all,
		     piece->end_ns / NS_PER_US - piece->start_ns / NS_PER_US);
	WRITE_COLUMN(json, "amount", piece, &pieces->all, piece->amount / unit);
	json_end_object(json);
}

static void write_texts(const struct dict *texts, const char *key, struct json *json)
{
	begin_list(json, key);
	vec_for_each(entry, &texts->entries)
		json_string(json, (*entry)->key);
	json_end_array(json);
}

void content_write_boxes(const struct content *content, struct json *json)
{
	AUTO(dict_deinit) struct dict strings = {};

	string_number(&strings, NULL);
	begin_section(json, "boxes");
	write_box_figures(content, json);
	write_box_texts(content, &strings, json);
	json_end_object(json);

	write_pieces(&content->cpu_pieces, "cpuPieces", NS_PER_US, json);
	write_pieces(&content->memory_pieces, "memoryPieces", KIB, json);

	write_texts(&strings, "strings", json);
	write_texts(&content->scripts.texts, "scripts", json);
}
