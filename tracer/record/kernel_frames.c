/* Naming each kernel address once, by asking the kernel or else from /proc/kallsyms. */
#include "tracer/record/kernel_frames.h"

#include "base/map.h"
#include "tracer/record/jit_frames.h"
#include "tracer/symbol/demangle.h"
#include "tracer/symbol/kallsyms.h"
#include "tracer/symbol/kernel_query.h"

/* Under these kernel functions the user's registers and memory belong to no program. */
static const char *const exec_and_exit_functions[] = { "do_exit", "begin_new_exec",
						       "load_elf_binary", "bprm_execve" };

/* It takes the place of a map's value. */
struct __attribute__((may_alias)) kernel_frame {
	uint32_t id; /* 0 until the address is named */
	bool is_exec_or_exit;
};

struct kernel_frames {
	struct writer *writer;
	bool names_sought;
	struct kernel_query *query;
	struct kallsyms kallsyms; /* read only if there is no query */
	struct map addresses; /* address -> struct kernel_frame */
};

struct kernel_frames *kernel_frames_create(struct writer *writer)
{
	struct kernel_frames *frames = NEW(struct kernel_frames);

	frames->writer = writer;
	return frames;
}

void kernel_frames_destroy(struct kernel_frames *frames)
{
	kernel_query_destroy(frames->query);
	kallsyms_deinit(&frames->kallsyms);
	map_deinit(&frames->addresses);
	free(frames);
}

static bool has_names(const struct kernel_frames *frames)
{
	return frames->query || frames->kallsyms.symbols.count;
}

static struct kernel_frame name_address(struct kernel_frames *frames, uint64_t address)
{
	if (!TAKE(frames->names_sought, true) && !(frames->query = kernel_query_create()))
		kallsyms_load(&frames->kallsyms);

	const char *module;
	const char *symbol = frames->query ? kernel_query_find(frames->query, address, &module) :
					     kallsyms_find(&frames->kallsyms, address, &module);
	AUTO_FREE char *name = demangle(symbol ?: UNKNOWN_FUNCTION);
	uint32_t module_id = writer_module(frames->writer, module, NULL, NULL,
					   has_names(frames) ? "kallsyms" : "none");
	struct frame_row row = { .function_id = writer_function(frames->writer, name, module_id),
				 .kind = FRAME_KERNEL };

	return (struct kernel_frame){ writer_frame(frames->writer, &row),
				      string_index(name, exec_and_exit_functions,
						   ARRAY_SIZE(exec_and_exit_functions)) >= 0 };
}

bool kernel_frames_add(struct kernel_frames *frames, const struct event_sample *sample,
		       u32_vec *frame_ids)
{
	bool in_exec_or_exit = false;

	for (size_t i = sample->kernel_count; i--;) {
		uint64_t address = sample->kernel_pcs[i] - (i > 0);
		struct kernel_frame *frame = (void *)(map_find(&frames->addresses, address) ?:
							      map_at(&frames->addresses, address));

		if (!frame->id)
			*frame = name_address(frames, address);
		in_exec_or_exit |= frame->is_exec_or_exit;
		vec_push(frame_ids, frame->id);
	}
	/* Without names, the sign is that there was no stack to copy. */
	if (sample->kernel_count && !has_names(frames))
		return !sample->stack_size;
	return in_exec_or_exit;
}
