/* Caching frame ids with each module, and renaming frames when its debug file comes late. */
#include "tracer/record/native_frames.h"

#include <inttypes.h>

#include "base/map.h"
#include "tracer/module/file.h"
#include "tracer/symbol/symbolize.h"

#define MAX_CACHED_ADDRESSES 196608

/* The frames at one address, as a range of module_ids.frame_ids. It takes a map value's place. */
struct __attribute__((may_alias)) id_range {
	uint32_t first, count;
};

/* What the recording holds of one module. */
struct module_ids {
	struct native_frames *owner;
	struct module *module;
	char *identity;
	uint32_t module_id;
	struct map ranges; /* symbolize_representative -> struct id_range */
	u32_vec frame_ids;
	struct map provisional; /* while it is downloading: address -> a frame to rename */
};

struct native_frames {
	struct writer *writer;
	struct map downloading; /* struct module_ids, each under its own address */
	source_frames named; /* reused from call to call */
};

struct native_frames *native_frames_create(struct writer *writer)
{
	struct native_frames *frames = NEW(struct native_frames);

	frames->writer = writer;
	return frames;
}

void native_frames_destroy(struct native_frames *frames)
{
	map_deinit(&frames->downloading);
	source_frames_deinit(&frames->named);
	free(frames);
}

static void module_ids_destroy(void *data)
{
	struct module_ids *ids = data;

	map_remove(&ids->owner->downloading, (uintptr_t)ids);
	map_deinit(&ids->ranges);
	map_deinit(&ids->provisional);
	vec_deinit(&ids->frame_ids);
	free(ids->identity);
	free(ids);
}

static void write_module(struct module_ids *ids)
{
	struct module *module = ids->module;

	ids->module_id = writer_module(ids->owner->writer, module_path(module), ids->identity,
				       module->elf ? module->elf->build_id : NULL,
				       symbolize_source(module));
}

static struct module_ids *ids_of(struct native_frames *frames, struct module *module)
{
	struct module_cache *cache = &module->caches[CACHE_FRAME_IDS];

	if (cache->data)
		return cache->data;

	struct module_ids *ids = NEW(struct module_ids);

	*cache = (struct module_cache){ ids, module_ids_destroy };
	*ids = (struct module_ids){ frames, module };
	/* A binary that was stripped in between keeps its build ID. */
	ids->identity = module->elf && module->elf->build_id ?
				xasprintf("%s %s", module->elf->build_id,
					  symbolize_source(module)) :
				xasprintf("%" PRIx64, pinned_file_key(module->file));
	write_module(ids);
	if (module_is_downloading(module))
		map_at(&frames->downloading, (uintptr_t)ids)->pointer = ids;
	return ids;
}

static struct frame_row row_of(const struct module_ids *ids, const struct source_frame *named)
{
	struct writer *writer = ids->owner->writer;

	return (struct frame_row){
		.function_id = writer_function(writer, named->function, ids->module_id),
		.file_id = writer_string(writer, named->file),
		.line = named->line,
		.inlined = named->inlined,
		.kind = FRAME_NATIVE,
	};
}

/* A frame that is renamed stays one frame, so it cannot gain inlined calls. */
static struct frame_row outermost_row(const struct module_ids *ids, uint64_t elf_vaddr)
{
	symbolize(ids->module, elf_vaddr, &ids->owner->named);
	return row_of(ids, &vec_last(&ids->owner->named));
}

static uint32_t provisional_frame(struct module_ids *ids, uint64_t elf_vaddr)
{
	/* Past the limit, a frame is shared by its whole function, and gets that one's first line.
	 */
	if (ids->provisional.count >= MAX_CACHED_ADDRESSES)
		elf_vaddr = symbolize_representative(ids->module, elf_vaddr);

	union map_value *id = map_at(&ids->provisional, elf_vaddr);

	if (!id->number) {
		struct frame_row row = outermost_row(ids, elf_vaddr);

		id->number = writer_provisional_frame(ids->owner->writer, &row);
	}
	return id->number;
}

static struct id_range write_frames(struct module_ids *ids, uint64_t elf_vaddr)
{
	source_frames *named = &ids->owner->named;
	uint32_t first = ids->frame_ids.count;

	symbolize(ids->module, elf_vaddr, named);
	for (size_t i = named->count; i--;) {
		struct frame_row row = row_of(ids, &named->items[i]);

		vec_push(&ids->frame_ids, writer_frame(ids->owner->writer, &row));
	}
	return (struct id_range){ first, named->count };
}

void native_frames_add(struct native_frames *frames, const struct unwound_frame *frame,
		       u32_vec *frame_ids)
{
	struct module_ids *ids = ids_of(frames, frame->module);

	if (module_is_downloading(frame->module)) {
		vec_push(frame_ids, provisional_frame(ids, frame->address));
		return;
	}
	if (ids->ranges.count >= MAX_CACHED_ADDRESSES) {
		map_clear(&ids->ranges);
		ids->frame_ids.count = 0;
	}

	struct id_range *range = (void *)map_at(
		&ids->ranges, symbolize_representative(frame->module, frame->address));

	if (!range->count)
		*range = write_frames(ids, frame->address);
	if (range->count == 1)
		unwind_cache_frame_id(frame, ids->frame_ids.items[range->first]);
	for (uint32_t i = 0; i < range->count; i++)
		vec_push(frame_ids, ids->frame_ids.items[range->first + i]);
}

static void rename_frames(struct module_ids *ids)
{
	write_module(ids);
	map_for_each(slot, &ids->provisional) {
		struct frame_row row = outermost_row(ids, slot->key);

		writer_rename_frame(ids->owner->writer, slot->value.number, &row);
	}
}

size_t native_frames_finish_downloads(struct native_frames *frames, int64_t deadline_ns)
{
	AUTO_VEC VEC(struct module_ids *) ended = {};

	map_for_each(slot, &frames->downloading) {
		struct module_ids *ids = slot->value.pointer;

		if (module_finish_download(ids->module, deadline_ns))
			rename_frames(ids);
		if (!module_is_downloading(ids->module))
			vec_push(&ended, ids);
	}
	vec_for_each(ids, &ended) {
		map_deinit(&(*ids)->provisional);
		map_remove(&frames->downloading, (uintptr_t)*ids);
	}
	return frames->downloading.count;
}
