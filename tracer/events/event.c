/* Copying an event together with what it points to. */
#include "tracer/events/event.h"

#include <string.h>

#include "base/alloc.h"

/* Lays data out after an event. With no block, it only measures. */
struct packer {
	char *block;
	size_t size;
};

static const void *pack(struct packer *packer, const void *bytes, size_t size)
{
	size_t offset = packer->size;

	if (!bytes)
		return NULL;
	/* Each part is aligned, and followed by a NUL. */
	packer->size += roundup(size + 1, sizeof(uint64_t));
	if (!packer->block)
		return bytes;
	packer->block[offset + size] = '\0';
	return memcpy(packer->block + offset, bytes, size);
}

static const char *pack_string(struct packer *packer, const char *string)
{
	return pack(packer, string, string ? strlen(string) : 0);
}

static void pack_event(struct packer *packer, struct event *event)
{
	switch (event->type) {
	case EVENT_EXEC:
		event->exec.argv_raw = pack(packer, event->exec.argv_raw, event->exec.argv_size);
		event->exec.resolved_raw = pack(packer, event->exec.resolved_raw,
						event->exec.resolved_size);
		event->exec.variables_raw = pack(packer, event->exec.variables_raw,
						 event->exec.variables_size);
		event->exec.rights = pack(packer, event->exec.rights, event->exec.rights_size);
		event->exec.response_files_raw = pack(packer, event->exec.response_files_raw,
						      event->exec.response_files_size);
		event->exec.environment_raw = pack(packer, event->exec.environment_raw,
						   event->exec.environment_size);
		event->exec.facts = pack(packer, event->exec.facts, event->exec.facts_size);
		event->exec.filename = pack_string(packer, event->exec.filename);
		event->exec.exe = pack_string(packer, event->exec.exe);
		event->exec.cwd = pack_string(packer, event->exec.cwd);
		break;
	case EVENT_EXEC_BEGIN:
	case EVENT_RENAME:
		event->name = pack_string(packer, event->name);
		break;
	case EVENT_MAP:
		event->map.path = pack_string(packer, event->map.path);
		break;
	case EVENT_SAMPLE:
	case EVENT_BLOCK:
		event->sample.stack = pack(packer, event->sample.stack, event->sample.stack_size);
		event->sample.frame_pointer_pcs =
			pack(packer, event->sample.frame_pointer_pcs,
			     event->sample.frame_pointer_count * sizeof(uint64_t));
		event->sample.kernel_pcs = pack(packer, event->sample.kernel_pcs,
						event->sample.kernel_count * sizeof(uint64_t));
		break;
	case EVENT_READING:
	case EVENT_FACTS:
		event->reading.bytes = pack(packer, event->reading.bytes, event->reading.size);
		break;
	case EVENT_ORIGIN:
		event->origin.file = pack_string(packer, event->origin.file);
		event->origin.directory = pack_string(packer, event->origin.directory);
		event->origin.rule = pack_string(packer, event->origin.rule);
		event->origin.variable = pack_string(packer, event->origin.variable);
		event->origin.recipe_text = pack_string(packer, event->origin.recipe_text);
		break;
	case EVENT_FILE:
		event->file.path = pack_string(packer, event->file.path);
		event->file.old_path = pack_string(packer, event->file.old_path);
		break;
	case EVENT_NOTE:
		event->note.kind = pack_string(packer, event->note.kind);
		event->note.message = pack_string(packer, event->note.message);
		break;
	default:
		break;
	}
}

size_t event_size(const struct event *event)
{
	struct packer packer = { .size = sizeof(*event) };
	struct event scratch = *event;

	pack_event(&packer, &scratch);
	return packer.size;
}

struct event *event_copy_to(void *room, const struct event *event)
{
	struct event *copy = room;

	*copy = *event;
	pack_event(&(struct packer){ (char *)copy, sizeof(*copy) }, copy);
	return copy;
}

struct event *event_copy(const struct event *event)
{
	return event_copy_to(xmalloc(event_size(event)), event);
}

void event_discard(const struct event *event)
{
	if (event->type == EVENT_MAP)
		pinned_file_release(event->map.pinned);
}
