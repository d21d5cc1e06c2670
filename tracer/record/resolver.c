/* From a sample to a node of the tree of stacks. */
#include "tracer/record/resolver.h"

#include "base/clock.h"
#include "tracer/module/file.h"
#include "tracer/record/jit_frames.h"
#include "tracer/record/kernel_frames.h"
#include "tracer/record/native_frames.h"

#define THREAD_SLOTS 256
#define TIDY_PERIOD_NS (50 * NS_PER_MS)
#define LAST_DOWNLOAD_WAIT_NS NS_PER_S

/* Threads whose ids fall on one slot share it, which only makes it save less. */
struct thread_slot {
	struct last_stack last;
	u32_vec nodes; /* the node at which each frame of that stack ends, from the outermost on */
};

struct resolver {
	struct writer *writer;
	struct modules *modules;
	struct native_frames *native;
	struct kernel_frames *kernel;
	struct jit_frames *jit;
	int64_t tidied_ns;
	struct thread_slot threads[THREAD_SLOTS];
	/* Reused from sample to sample. The ids run from the outermost frame inwards. */
	struct unwound_stack unwound;
	u32_vec kernel_ids, frame_ids, nodes;
	u32_vec frame_ends; /* for each unwound frame, the index of its last id */
};

struct resolver *resolver_create(const struct symbol_options *options, struct writer *writer)
{
	struct resolver *resolver = NEW(struct resolver);

	resolver->writer = writer;
	resolver->modules = modules_create(options);
	resolver->native = native_frames_create(writer);
	resolver->kernel = kernel_frames_create(writer);
	resolver->jit = jit_frames_create(writer);
	return resolver;
}

void resolver_destroy(struct resolver *resolver)
{
	jit_frames_destroy(resolver->jit);
	kernel_frames_destroy(resolver->kernel);
	modules_destroy(resolver->modules);
	native_frames_destroy(resolver->native);
	for (size_t i = 0; i < THREAD_SLOTS; i++) {
		last_stack_deinit(&resolver->threads[i].last);
		vec_deinit(&resolver->threads[i].nodes);
	}
	unwound_stack_deinit(&resolver->unwound);
	vec_deinit(&resolver->kernel_ids);
	vec_deinit(&resolver->frame_ids);
	vec_deinit(&resolver->nodes);
	vec_deinit(&resolver->frame_ends);
	free(resolver);
}

static void add_marker(struct resolver *resolver, const char *name)
{
	struct frame_row row = { .function_id = writer_function(resolver->writer, name, 0),
				 .kind = FRAME_NATIVE };

	vec_push(&resolver->frame_ids, writer_frame(resolver->writer, &row));
}

static void add_user_frames(struct resolver *resolver, const struct jit_origin *origin)
{
	u32_vec *ids = &resolver->frame_ids;

	for (size_t i = resolver->unwound.frames.count; i--;) {
		const struct unwound_frame *frame = &resolver->unwound.frames.items[i];

		if (frame->frame_id)
			vec_push(ids, frame->frame_id);
		else if (frame->module)
			native_frames_add(resolver->native, frame, ids);
		else
			vec_push(ids, jit_frames_id(resolver->jit, origin, frame->address));
		vec_push(&resolver->frame_ends, ids->count - 1);
	}
}

/* Only the frames that the thread's last stack did not have are looked up in the tree. */
static uint32_t write_stack(struct resolver *resolver, struct thread_slot *thread)
{
	u32_vec *ids = &resolver->frame_ids, *nodes = &resolver->nodes;
	size_t shared = thread->last.shared;

	vec_reserve(nodes, ids->count);
	writer_extend_stack(resolver->writer, shared ? thread->nodes.items[shared - 1] : 0,
			    ids->items, ids->count, nodes->items);
	thread->nodes.count = shared;
	for (size_t i = 0; thread->nodes.count < thread->last.frames.count; i++)
		vec_push(&thread->nodes, nodes->items[resolver->frame_ends.items[i]]);
	return nodes->items[ids->count - 1];
}

struct resolved_stack resolver_stack(struct resolver *resolver, const struct address_space *space,
				     int64_t process_start_ns, const struct event *event)
{
	static const enum stack_end stored_ends[] = { [UNWIND_COMPLETE] = STACK_COMPLETE,
						      [UNWIND_TRUNCATED] = STACK_TRUNCATED,
						      [UNWIND_FAILED] = STACK_FAILED,
						      [UNWIND_NO_STACK] = STACK_KERNEL };
	struct thread_slot *thread = &resolver->threads[(uint32_t)event->tid % THREAD_SLOTS];
	unwound_frames *unwound = &resolver->unwound.frames;
	u32_vec *ids = &resolver->frame_ids;
	enum stack_end end = stored_ends[unwind(resolver->modules, space, &event->sample,
						&thread->last, &resolver->unwound)];

	ids->count = resolver->kernel_ids.count = resolver->frame_ends.count = 0;
	/* An exec or exit has a user stack until it drops the memory, and an exec again after. */
	if (kernel_frames_add(resolver->kernel, &event->sample, &resolver->kernel_ids) &&
	    end != STACK_COMPLETE && unwound->count <= 1) {
		end = STACK_KERNEL;
		unwound->count = 0;
	}
	if (end == STACK_TRUNCATED)
		add_marker(resolver, TRUNCATED_MARKER);
	if (end == STACK_FAILED && !unwound->count)
		add_marker(resolver, UNKNOWN_FUNCTION);
	add_user_frames(resolver,
			&(struct jit_origin){ event->pid, process_start_ns, event->time_ns });
	vec_for_each(id, &resolver->kernel_ids)
		vec_push(ids, *id);
	if (!ids->count)
		return (struct resolved_stack){ .end = end };
	return (struct resolved_stack){ write_stack(resolver, thread), vec_last(ids), end };
}

void resolver_tidy(struct resolver *resolver, struct file_pins *pins)
{
	int64_t now_ns = clock_now_ns();

	if (now_ns - resolver->tidied_ns < TIDY_PERIOD_NS)
		return;
	resolver->tidied_ns = now_ns;
	native_frames_finish_downloads(resolver->native, 0);
	jit_frames_tidy(resolver->jit);
	modules_trim(resolver->modules);
	if (pins)
		file_pins_tidy(pins);
}

char *resolver_finish_downloads(struct resolver *resolver, bool hurry)
{
	size_t left = native_frames_finish_downloads(
		resolver->native, hurry ? 0 : clock_now_ns() + LAST_DOWNLOAD_WAIT_NS);

	if (!left)
		return NULL;
	return xasprintf("the debug %s had not been downloaded when the command ended; fetch %s "
			 "first with `debuginfod-find debuginfo BINARY`",
			 left == 1 ? "file of a binary" : "files of several binaries",
			 left == 1 ? "it" : "them");
}
