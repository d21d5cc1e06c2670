/* A reading: what a probe found a process working on, packed into bytes for an EVENT_READING. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"
#include "schema/rows.h"

struct reading_times {
	int64_t time_ns; /* when it was read, on the clock of events */
	int64_t cpu_ns, wall_ns; /* what it stands for: the time since the reading before it */
};

struct reading_frame {
	enum frame_kind kind;
	const char *name;
	const char *file; /* absolute if that is known, or NULL */
	uint32_t line; /* 0 if not known. In a header or script, where the next frame is entered. */
	uint32_t last_line; /* of a function's definition, or 0 */
	uint32_t first_line; /* the same, for a function of a script */
};

/* A reading is its times, and then its frames from the outermost. A dropped one has no frames.
 * An event with no bytes at all says that readings will come after the process has ended. */
void reading_begin(struct text *reading, struct reading_times times);
void reading_add(struct text *reading, struct reading_frame frame);

/* Adds a frame outside all the others, for a walk that starts from the innermost. */
void reading_add_outer(struct text *reading, struct reading_frame frame);

static inline bool reading_has_frames(const struct text *reading)
{
	return reading->count > sizeof(struct reading_times);
}

/* What reading_next_frame takes. */
static inline struct cursor reading_frames(const struct text *reading)
{
	struct cursor frames = cursor_over(reading->items, reading->count);

	cursor_take(&frames, sizeof(struct reading_times));
	return frames;
}

/* For the consumer, which reads the times with cursor_read. Returns false after the last frame. */
bool reading_next_frame(struct cursor *reading, struct reading_frame *frame);
