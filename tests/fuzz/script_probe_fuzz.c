/* The probes of CPython and Perl, on a process whose memory is the input, repeated everywhere. */
#include <assert.h>
#include <xxhash.h>

#include "tracer/probe/python/lines.h"
#include "tracer/probe/script.h"

#define READINGS 3

/* The release lies apart from the input, and the variables take their values from its start. */
#define RELEASE_ADDRESS 0x10000
#define VARIABLES_ADDRESS 0x20000

static const struct subject {
	const struct probe *probe;
	const char *release_symbol;
	uint32_t release;
	const char *variables[6];
} subjects[] = {
	{ &python_probe, "PyFrame_GetBack", 0, { "_PyRuntime", "PyCode_Type" } },
	{ &python_probe, "PyModule_AddObjectRef", 0, { "_PyRuntime", "PyCode_Type" } },
	{ &python_probe, "Py_Version", 0x030b00f0, { "_PyRuntime", "PyCode_Type" } },
	{ &python_probe, "Py_Version", 0x030e00f0, { "_PyRuntime", "PyCode_Type" } },
	{ &perl_probe,
	  "PL_version",
	  26,
	  { "PL_curcop", "PL_curstackinfo", "PL_op", "PL_comppad" } },
	{ &perl_probe, "PL_version", 40, { "PL_curinterp", "PL_thr_key", "PL_interp_size" } },
};

static const struct subject *subject;
static const uint8_t *input;
static size_t input_size;

static size_t read_input(int64_t shift, uint64_t address, void *out, size_t size)
{
	for (size_t i = 0; i < size; i++, address++)
		((uint8_t *)out)[i] =
			address - RELEASE_ADDRESS < sizeof(subject->release) ?
				((const uint8_t *)&subject->release)[address - RELEASE_ADDRESS] :
				input[(address - VARIABLES_ADDRESS + shift) % input_size];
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

	AUTO_ERROR struct error *error =
		subject->probe->read_thread(state, &(struct probed_thread){ 0, true }, &reading);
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
		export_symbol(&cache, subject->variables[i], VARIABLES_ADDRESS + i * 8);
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
	input = data + 1;
	input_size = size - 1;
	walk();
	python_line_at(9 + data[0] % 3, cursor_over(input, input_size), 1, data[0]);
	return 0;
}
