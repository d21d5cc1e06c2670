/* Packing and unpacking readings. */
#include "tracer/probe/reading.h"

/* It is followed by the name and the file, each with its NUL. */
struct packed_frame {
	uint32_t kind, line, last_line, first_line;
};

void reading_begin(struct text *reading, struct reading_times times)
{
	text_truncate(reading, 0);
	text_append(reading, &times, sizeof(times));
}

static void insert_frame(struct text *reading, size_t offset, struct reading_frame frame)
{
	struct packed_frame packed = { frame.kind, frame.line, frame.last_line, frame.first_line };
	const char *file = frame.file ?: "";
	size_t name_size = strlen(frame.name) + 1, file_size = strlen(file) + 1;

	vec_splice(reading, offset, 0, sizeof(packed) + name_size + file_size);

	char *at = mempcpy(reading->items + offset, &packed, sizeof(packed));

	memcpy(mempcpy(at, frame.name, name_size), file, file_size);
}

void reading_add(struct text *reading, struct reading_frame frame)
{
	insert_frame(reading, reading->count, frame);
}

void reading_add_outer(struct text *reading, struct reading_frame frame)
{
	insert_frame(reading, sizeof(struct reading_times), frame);
}

bool reading_next_frame(struct cursor *reading, struct reading_frame *frame)
{
	struct packed_frame packed = cursor_read(reading, struct packed_frame);
	const char *name = cursor_string(reading);
	const char *file = cursor_string(reading);

	if (reading->overrun)
		return false;
	*frame = (struct reading_frame){ packed.kind,	      name,
					 *file ? file : NULL, packed.line,
					 packed.last_line,    packed.first_line };
	return true;
}
