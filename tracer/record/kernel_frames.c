/* Naming each kernel function once, by asking the kernel or else from /proc/kallsyms. */
#include "tracer/record/kernel_frames.h"

#include "base/map.h"
#include "tracer/record/jit_frames.h"
#include "tracer/symbol/demangle.h"
#include "tracer/symbol/kallsyms.h"
#include "tracer/symbol/kernel_query.h"

/* Under these kernel functions the user's registers and memory belong to no program. */
static const char *const exec_and_exit_functions[] = { "do_exit", "begin_new_exec",
						       "load_elf_binary", "bprm_execve" };

#define PAGE_BITS 12

struct kernel_function {
	uint64_t start, end;
	uint32_t frame_id;
	bool is_exec_or_exit;
};

/* Those that are known on one page of code. */
typedef VEC(struct kernel_function) function_vec;

struct kernel_frames {
	struct writer *writer;
	bool names_sought;
	struct kernel_query *query;
	struct kallsyms kallsyms; /* read only if there is no query */
	struct map pages; /* page -> function_vec */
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
	map_for_each(slot, &frames->pages) {
		vec_deinit((function_vec *)slot->value.pointer);
		free(slot->value.pointer);
	}
	map_deinit(&frames->pages);
	free(frames);
}

static bool has_names(const struct kernel_frames *frames)
{
	return frames->query || frames->kallsyms.symbols.count;
}

static struct kernel_function name_address(struct kernel_frames *frames, uint64_t address)
{
	if (!TAKE(frames->names_sought, true) && !(frames->query = kernel_query_create()))
		kallsyms_load(&frames->kallsyms);

	struct kernel_name found = frames->query ? kernel_query_find(frames->query, address) :
						   kallsyms_find(&frames->kallsyms, address);
	AUTO_FREE char *name = demangle(found.function ?: UNKNOWN_FUNCTION);
	uint32_t module_id = writer_module(frames->writer, found.module, NULL, NULL,
					   has_names(frames) ? "kallsyms" : "none");
	struct frame_row row = { .function_id = writer_function(frames->writer, name, module_id),
				 .kind = FRAME_KERNEL };

	return (struct kernel_function){ found.start, found.end, writer_frame(frames->writer, &row),
					 string_index(name, exec_and_exit_functions,
						      ARRAY_SIZE(exec_and_exit_functions)) >= 0 };
}

static struct kernel_function find_function(struct kernel_frames *frames, uint64_t address)
{
	function_vec *functions = map_get(&frames->pages, address >> PAGE_BITS);

	if (!functions)
		map_at(&frames->pages, address >> PAGE_BITS)->pointer = functions =
			NEW(function_vec);
	vec_for_each(function, functions)
		if (function->start <= address && address < function->end)
			return *function;
	vec_push(functions, name_address(frames, address));
	return vec_last(functions);
}

bool kernel_frames_add(struct kernel_frames *frames, const struct event_sample *sample,
		       u32_vec *frame_ids)
{
	bool in_exec_or_exit = false;

	for (size_t i = sample->kernel_count; i--;) {
		struct kernel_function function = find_function(frames,
								sample->kernel_pcs[i] - (i > 0));

		in_exec_or_exit |= function.is_exec_or_exit;
		vec_push(frame_ids, function.frame_id);
	}
	/* Without names, the sign is that there was no stack to copy. */
	if (sample->kernel_count && !has_names(frames))
		return !sample->stack_size;
	return in_exec_or_exit;
}
