/* The probes of CPython and Perl, on a process whose memory holds the input in every page. */
#include <assert.h>
#include <xxhash.h>

#include "tracer/probe/python/lines.h"
#include "tracer/probe/script.h"

#define READINGS 3

#define PAGE_BYTES 4096

/* The release lies apart from the input. */
#define RELEASE_ADDRESS 0x10000

/* An input of ones has the thread's id and PyCode_Type everywhere, and so passes the first checks.
 */
#define ONES 0x0101010101010101

static const struct subject {
	const struct probe *probe;
	const char *release_symbol;
	uint32_t release;
	const char *variables[6];
} subjects[] = {
	{ &python_probe, "PyFrame_GetBack", 0, { "PyCode_Type", "_PyRuntime" } },
	{ &python_probe, "PyModule_AddObjectRef", 0, { "PyCode_Type", "_PyRuntime" } },
	{ &python_probe, "Py_Version", 0x030b00f0, { "PyCode_Type", "_PyRuntime" } },
	{ &python_probe, "Py_Version", 0x030e00f0, { "PyCode_Type", "_PyRuntime" } },
	{ &perl_probe,
	  "PL_version",
	  26,
	  { "PL_curcop", "PL_curstackinfo", "PL_op", "PL_comppad" } },
	{ &perl_probe, "PL_version", 40, { "PL_curinterp", "PL_thr_key", "PL_interp_size" } },
};

static const struct subject *subject;
static uint8_t page[PAGE_BYTES];

static size_t read_input(int64_t shift, uint64_t address, void *out, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		size_t offset = (address + shift + done) % sizeof(page);

		part = MIN(size - done, sizeof(page) - offset);
		memcpy((char *)out + done, page + offset, part);
	}
	if (address == RELEASE_ADDRESS)
		memcpy(out, &subject->release, sizeof(subject->release));
	return size;
}

/* It goes straight into the cache of exports.c, whose tables gcc_probe_fuzz.c covers. */
static void export_symbol(struct map *cache, const char *name, int64_t address)
{
	map_at(cache, XXH3_64bits_withSeed(name, strlen(name), 0))->number = address;
}

static void read_thread(struct memory *memory, void *state)
{
	AUTO_TEXT struct text reading = {};
	size_t depth = 0;

	memory_begin_walk(memory);
	reading_begin(&reading, (struct reading_times){});

	AUTO_ERROR struct error *error = subject->probe->read_thread(
		state, &(struct probed_thread){ (pid_t)ONES, true }, &reading);
	struct cursor frames = reading_frames(&reading);

	for (struct reading_frame frame; reading_next_frame(&frames, &frame);)
		assert(frame.kind == FRAME_SCRIPT && ++depth <= MAX_SCRIPT_FRAMES + 1);
}

static void walk(void)
{
	static struct memory memory = { read_input };
	AUTO(map_deinit) struct map cache = {};
	struct probed_process process = { .exe = "", .argv_raw = "" };
	void *state = NULL;

	export_symbol(&cache, subject->release_symbol, RELEASE_ADDRESS);
	for (int i = 0; subject->variables[i]; i++)
		export_symbol(&cache, subject->variables[i], ONES + i * 8);
	process.exports = (struct exports){ .memory = &memory, .cache = &cache };
	memory.source = 0;
	memory_begin_walk(&memory);

	AUTO_ERROR struct error *error = subject->probe->open(&process, &state);

	/* The last reading finds the memory changed. */
	for (int i = 1; !error && i <= READINGS; i++) {
		memory.source = i == READINGS ? 8 : 0;
		read_thread(&memory, state);
	}
	subject->probe->close(state);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2)
		return 0;
	subject = &subjects[data[0] % ARRAY_SIZE(subjects)];
	memset(page, data[1], sizeof(page));
	memcpy(page, data + 1, MIN(size - 1, sizeof(page)));
	walk();
	python_line_at(9 + data[0] % 3, cursor_over(data + 1, size - 1), 1, data[0]);
	return 0;
}
