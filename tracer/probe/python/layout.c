/* The table of CPython's releases. scripts/python-layout prints a row from a release's headers. */
#include "tracer/probe/python/layout.h"

#define FIRST_PUBLISHING_MINOR 13
#define RELEASE_CANDIDATE 0xc

static const struct python_layout layouts[] = {
#include "tracer/probe/python/layouts.inc"
};

/* The start of _PyRuntime, which later releases promise to keep. */
struct published_header {
	char cookie[8];
	uint64_t version, is_free_threaded;
};

/* Returns 0 if it is not known. Before 3.11 only the exported functions tell. */
static int find_minor(const struct exports *exports)
{
	uint64_t address = exports_find(exports, "Py_Version");

	if (!address && exports_find(exports, "PyModule_AddObjectRef"))
		return 10;
	if (!address)
		return exports_find(exports, "PyFrame_GetBack") ? 9 : 0;

	struct {
		uint8_t level_and_serial, micro, minor, major;
	} version;

	memory_copy(exports->memory, address, &version, sizeof(version));
	/* Structures still change between betas. */
	return version.major == 3 && version.level_and_serial >> 4 >= RELEASE_CANDIDATE ?
		       version.minor :
		       0;
}

/* Returns false if an offset is too large to be one. */
static bool take_published(struct memory *memory, uint64_t runtime, struct python_layout *layout)
{
	uint16_t offsets[sizeof(layout->offsets) / sizeof(uint16_t)], places[ARRAY_SIZE(offsets)];

	memcpy(offsets, &layout->offsets, sizeof(offsets));
	memcpy(places, &layout->published, sizeof(places));
	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		uint64_t offset = places[i] ? memory_integer(memory, runtime + places[i], 8) :
					      offsets[i];

		if (offset > UINT16_MAX)
			return false;
		offsets[i] = offset;
	}
	memcpy(&layout->offsets, offsets, sizeof(offsets));
	return true;
}

bool python_layout_find(const struct exports *exports, uint64_t runtime,
			struct python_layout *layout)
{
	struct memory *memory = exports->memory;
	struct published_header header = {};
	int minor = find_minor(exports);

	if (minor >= FIRST_PUBLISHING_MINOR && minor <= python_newest_minor()) {
		memory_copy(memory, runtime, &header, sizeof(header));
		/* It is missing only until the runtime is initialized. */
		memory_require(memory, !memcmp(header.cookie, "xdebugpy", sizeof(header.cookie)));
	}
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		if (layouts[i].minor == minor &&
		    layouts[i].is_free_threaded == header.is_free_threaded) {
			*layout = layouts[i];
			return take_published(memory, runtime, layout) && !memory->failed;
		}
	return false;
}

int python_oldest_minor(void)
{
	return layouts[0].minor;
}

int python_newest_minor(void)
{
	return layouts[ARRAY_SIZE(layouts) - 1].minor;
}
