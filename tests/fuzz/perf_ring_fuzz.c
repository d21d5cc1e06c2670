/* Any bytes in a perf ring: they are decoded, and the events go through the model. */
#include "tracer/capture/perf/channel.h"
#include "tracer/model/model.h"

#define RING_BYTES 4096

static void apply(void *model, struct event *event)
{
	AUTO_FREE struct event *copy = event_copy(event);

	/* A counter gets its name from its ring. */
	if (copy->type != EVENT_COUNTER)
		model_apply(model, copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size || size > RING_BYTES)
		return 0;

	AUTO(model_deinit) struct model model = {};
	AUTO_FREE unsigned char *bytes = xcalloc(RING_BYTES, 1);
	struct perf_event_mmap_page control = { .data_tail = RING_BYTES - 8 * data[0] };

	control.data_head = control.data_tail;
	for (size_t i = 1; i < size; i++)
		bytes[control.data_head++ % RING_BYTES] = data[i];
	ring_drain_events(&(struct ring){ &control, bytes, RING_BYTES },
			  (struct record_format){ .read_words = size % 3 }, apply, &model);
	return 0;
}
