/* Copying a thread's registers and stack, and posting them after the mappings that they need. */
#include "tracer/capture/ptrace/sample/sampler.h"

#include "tracer/capture/ptrace/tracee/code_map.h"
#include "tracer/capture/ptrace/tracee/errand.h"
#include "tracer/capture/ptrace/tracee/stub.h"
#include "tracer/module/file.h"
#include "tracer/procfs/frame_chain.h"

/* A sample that waits for its files to be opened. */
struct pinning {
	struct errand errand;
	struct file_pins *pins;
	pid_t tid;
	mapping_vec mappings;
	struct event *sample;
};

static void pin_files(struct errand *errand)
{
	struct pinning *pinning = (struct pinning *)errand;

	vec_for_each(mapping, &pinning->mappings)
		mapping->pinned = mapping->pinned ?:
					  file_pins_open(pinning->pins, pinning->tid, mapping);
}

/* Returns false if some are left for an errand. */
static bool pin_cached_files(struct pinning *pinning)
{
	bool all = true;

	vec_for_each(mapping, &pinning->mappings) {
		mapping->pinned = file_pins_find(pinning->pins, mapping);
		all &= mapping->pinned ||
		       (!mapping->inode && !string_equal(mapping->path, "[vdso]"));
	}
	return all;
}

/* Go keeps a goroutine's stack apart from the one that was copied. */
static void post_sample(struct tracer *tracer, const struct tracee *tracee, struct event event)
{
	uint64_t pcs[MAX_CHAIN_FRAMES];

	if (tracee->process->runs_go) {
		event.sample.frame_pointer_count = frame_chain_read(tracee->tid, &event.sample,
								    pcs);
		event.sample.frame_pointer_pcs = pcs;
	}
	tracee_post(tracer, tracee, event);
}

static void post_mappings(struct tracer *tracer, struct tracee *tracee, struct pinning *pinning,
			  bool pinned)
{
	vec_for_each(mapping, &pinning->mappings) {
		struct mapped_file map = { mapping->start, mapping->size,   mapping->file_offset,
					   mapping->path,  mapping->device, mapping->inode };

		map.pinned = pinned ? TAKE_PTR(mapping->pinned) : NULL;
		tracee->process->runs_go |= pinned_file_is_go(map.pinned);
		if (tracer->config.perf_running)
			pinned_file_release(map.pinned);
		else
			tracee_post(tracer, tracee, (struct event){ EVENT_MAP, .map = map });
	}
}

static void post_pinned(struct tracer *tracer, struct tracee *tracee, struct errand *errand,
			bool done)
{
	struct pinning *pinning = (struct pinning *)errand;

	tracee->process->samples_waiting--;
	post_mappings(tracer, tracee, pinning, done);
	post_sample(tracer, tracee, *pinning->sample);
}

static void pinning_deinit(struct errand *errand)
{
	struct pinning *pinning = (struct pinning *)errand;

	vec_for_each(mapping, &pinning->mappings) {
		pinned_file_release(mapping->pinned);
		free((char *)mapping->path);
	}
	vec_deinit(&pinning->mappings);
	free(pinning->sample);
}

void sampler_take(struct tracer *tracer, struct tracee *tracee)
{
	static const struct errand_kind pin = { pin_files, post_pinned, pinning_deinit };
	struct event event = { EVENT_SAMPLE, .sample.has_registers = true };
	struct event_sample *sample = &event.sample;
	struct pinning pinning = { {}, tracer->config.pins, tracee->tid };

	/* Otherwise the time stays owed, and goes to the thread's next sample. */
	if (!tracee->timer.owed_ns || tracee->process->samples_waiting ||
	    !registers_from_ptrace(tracee->tid, &sample->registers, &sample->compat) ||
	    stub_contains(tracee->process, sample->registers.pc))
		return;
	sample->weight = TAKE(tracee->timer.owed_ns, 0);
	code_map_take_stack(tracer, tracee, &sample->registers, sample->weight, &pinning.mappings);
	sample->stack = tracer->memory.items;
	sample->stack_size = tracer->memory.count;
	sample->stack_full = sample->stack_size == tracer->config.stack_bytes;
	if (pin_cached_files(&pinning)) {
		post_mappings(tracer, tracee, &pinning, true);
		post_sample(tracer, tracee, event);
		pinning_deinit(&pinning.errand);
		return;
	}
	pinning.sample = event_copy(&event);
	tracee->process->samples_waiting++;
	errand_start(tracer, tracee, &pin, xmemdup(&pinning, sizeof(pinning)));
}
