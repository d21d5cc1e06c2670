/* Making the scripts that the page's button copies. */
#include "analyze/html/scripts.h"

#include "analyze/rerun/script.h"

#define MAX_TEXTS_BYTES (16 * MIB)
/* No script has more than this after its command. */
#define MAX_TAIL_BYTES 64

static struct script split_script(struct dict *texts, const struct text *script,
				  const char *command)
{
	size_t length = strlen(command);
	const char *found = NULL;

	for (size_t end = script->count;
	     !found && end >= length && script->count - end < MAX_TAIL_BYTES; end--)
		found = memcmp(script->items + end - length, command, length) ?
				NULL :
				script->items + end - length;
	if (!found)
		return (struct script){ dict_at_string(texts, script->items)->index };

	uint32_t before = dict_at(texts, script->items, found - script->items)->index;

	return (struct script){ before, dict_at_string(texts, found + length)->index };
}

struct scripts scripts_of(const struct scope *scope, const struct boxes *boxes,
			  size_t command_bytes)
{
	struct scripts scripts = { xcalloc(boxes->all.count, sizeof(*scripts.by_box)) };
	AUTO_RERUN struct rerun *rerun = rerun_create(scope);
	AUTO_TEXT struct text script = {};

	dict_at_string(&scripts.texts, "");
	for (size_t box = 1; box < boxes->all.count; box++) {
		const struct process_row *process = boxes->all.items[box].process;
		const char *command = db_cmdline(scope->db, process->command_id);

		if (!command || !*command || strlen(command) > command_bytes)
			continue;
		if (scripts.texts.key_bytes > MAX_TEXTS_BYTES) {
			scripts.left_out++;
			continue;
		}
		text_truncate(&script, 0);

		AUTO_ERROR struct error *unknown = rerun_script(rerun, process->id, &script);

		if (!unknown)
			scripts.by_box[box] = split_script(&scripts.texts, &script, command);
	}
	return scripts;
}

void scripts_deinit(struct scripts *scripts)
{
	free(scripts->by_box);
	dict_deinit(&scripts->texts);
}
