/* Finding the auxiliary vector, which the kernel puts between the frames and the strings. */
#include "tracer/capture/perf/stack_trim.h"

#include <elf.h>

#define MARKER_WORDS 3

/* The vector always has these two entries in a row, and no string can hold their zero bytes. */
static bool is_marker(const struct event_sample *sample, uint64_t offset)
{
	uint64_t words[MARKER_WORDS];

	if (offset > sample->stack_size || sample->stack_size - offset < sizeof(words))
		return false;
	memcpy(words, (const char *)sample->stack + offset, sizeof(words));
	return words[0] == AT_PAGESZ && words[2] == AT_CLKTCK &&
	       words[1] == (uint64_t)getpagesize();
}

/* A frame may hold a copy of the vector, so the search starts at the top. */
static uint64_t find_marker(const struct event_sample *sample, uint64_t end)
{
	for (uint64_t below = sizeof(uint64_t); below <= sample->stack_size;
	     below += sizeof(uint64_t))
		if (is_marker(sample, sample->stack_size - below))
			return end - below;
	return 0;
}

void stack_trim(struct stack_trim *trim, struct event *event)
{
	struct event_sample *sample = &event->sample;
	struct stack_top *top = &trim->by_pid[(uint32_t)event->pid % STACK_TRIM_SLOTS];
	uint64_t sp = registers_sp(&sample->registers), end = sp + sample->stack_size;

	if (event->tid != event->pid || !sample->has_registers || sample->stack_full)
		return;
	/* Without random addresses, an exec leaves the end where it was, but moves the vector. */
	if (top->end != end || (top->marker && !is_marker(sample, top->marker - sp)))
		*top = (struct stack_top){ end, find_marker(sample, end) };
	if (top->marker)
		sample->stack_size = top->marker - sp;
}
