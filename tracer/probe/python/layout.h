/* Where one release of CPython keeps what the probe reads. print_layout.in says what each is. */
#pragma once

#include "tracer/probe/exports.h"

/* All are uint16_t, so that they can be taken in turn. A release lacks those that have no value. */
struct python_offsets {
	uint16_t runtime_interpreters, interpreter_next, interpreter_threads;
	uint16_t thread_next, thread_pthread, thread_tid, thread_cframe;
	uint16_t current_frame; /* in the thread's state, or in its cframe if it has one */
	uint16_t frame_caller, frame_code, frame_instruction, frame_owner, frame_copy_index;
	uint16_t object_type, object_size;
	uint16_t code_flags, code_first_line, code_name, code_file, code_lines;
	uint16_t code_first_traceable, code_instructions, code_copies;
	uint16_t bytes_data, string_length, string_state, ascii_data, compact_data;
};

struct python_layout {
	int minor; /* the 12 of 3.12 */
	bool is_free_threaded;
	uint8_t string_kind_shift; /* in a string's state. Its `compact` and `ascii` bits follow. */
	struct python_offsets offsets;
	/*
	 * From 3.13, _PyRuntime starts with a table of offsets, since some differ between builds.
	 * These say where in that table each is.
	 */
	struct python_offsets published;
};

/*
 * Fills in the layout of the process whose _PyRuntime is at `runtime`. Returns false if its release
 * has no row, or if the walk fails.
 */
bool python_layout_find(const struct exports *exports, uint64_t runtime,
			struct python_layout *layout);

int python_oldest_minor(void);
int python_newest_minor(void);
