/* Reading GCC's line maps. The ordinary ones are copied once, since GCC only adds to them. */
#include "tracer/probe/gcc/locations.h"

#include <limits.h>

#include "base/path.h"
#include "base/search.h"

#define MAX_LINE_MAPS (1 << 21)
#define MAX_MACRO_DEPTH 64
#define MAX_PATH_BYTES_KEPT (16 << 20)
#define BATCH_BYTES 16384

/* Lower locations stand for "unknown" and "built in". */
#define FIRST_REAL_LOCATION 2

void gcc_locations_deinit(struct gcc_locations *locations)
{
	vec_deinit(&locations->maps);
	map_deinit(&locations->paths_by_address);
	dict_deinit(&locations->paths);
	vec_deinit(&locations->scratch);
}

static void forget_maps(struct gcc_locations *locations)
{
	locations->maps.count = 0;
	map_clear(&locations->paths_by_address);
}

/* Loading a precompiled header puts another table in the place of the first. */
static void follow_line_table(struct gcc_locations *locations)
{
	uint64_t table = memory_pointer(locations->memory, locations->line_table_variable);

	if (table && TAKE(locations->line_table, table) != table)
		forget_maps(locations);
}

static uint64_t table_field(const struct gcc_locations *locations, struct field field)
{
	return memory_field(locations->memory, locations->line_table, field);
}

static bool add_map(struct gcc_locations *locations, const char *copy)
{
	const struct gcc_layout *layout = locations->layout;
	struct gcc_line_map map = {
		.start = field_in_copy(copy, layout->map_start),
		.included_from = field_in_copy(copy, layout->map_included_from),
		.file_address = field_in_copy(copy, layout->map_file),
		.line = field_in_copy(copy, layout->map_line),
		.column_bits = field_in_copy(copy, layout->map_column_bits),
	};
	uint64_t previous = locations->maps.count ? vec_last(&locations->maps).start : 0;

	if (!memory_require(locations->memory, map.start >= previous && map.column_bits < 64 &&
						       map.included_from < map.start))
		return false;
	vec_push(&locations->maps, map);
	return true;
}

static void copy_new_maps(struct gcc_locations *locations)
{
	const struct gcc_layout *layout = locations->layout;
	uint64_t array = table_field(locations, layout->maps);
	uint64_t count = table_field(locations, layout->map_count);
	char batch[BATCH_BYTES];

	if (count < locations->maps.count)
		forget_maps(locations);
	/* GCC may have been filling in the last one when it was copied. */
	locations->maps.count -= !!locations->maps.count;
	while (memory_require(locations->memory, count <= MAX_LINE_MAPS) &&
	       locations->maps.count < count) {
		size_t first = locations->maps.count;
		size_t size = MIN(count - first, sizeof(batch) / layout->map_size) *
			      layout->map_size;

		memory_copy(locations->memory, array + first * layout->map_size, batch, size);
		for (size_t at = 0; at < size && add_map(locations, batch + at);)
			at += layout->map_size;
	}
}

/* Macro maps are too many to copy. Their locations count downwards. */
static uint64_t expansion_point(struct gcc_locations *locations, uint64_t location)
{
	const struct gcc_layout *layout = locations->layout;
	struct memory *memory = locations->memory;
	uint64_t array = table_field(locations, layout->macro_maps);
	uint64_t count = table_field(locations, layout->macro_map_count), low = 0, high = count;

	while (low < high && !memory->failed) {
		uint64_t middle = low + (high - low) / 2;

		if (memory_field(memory, array + middle * layout->macro_map_size,
				 layout->map_start) > location)
			low = middle + 1;
		else
			high = middle;
	}
	memory_require(memory, low < count);
	return memory_field(memory, array + low * layout->macro_map_size,
			    layout->macro_map_expansion);
}

/* A location above those of macros is an index into a table of locations with ranges. */
static uint64_t ordinary_location(struct gcc_locations *locations, uint64_t location)
{
	const struct gcc_layout *layout = locations->layout;

	for (int depth = 0; location >= layout->first_macro_location; depth++) {
		uint64_t index = location & layout->last_macro_location;

		if (!memory_require(locations->memory, depth < MAX_MACRO_DEPTH))
			return 0;
		if (location <= layout->last_macro_location)
			location = expansion_point(locations, location);
		else
			location = memory_field(locations->memory,
						table_field(locations, layout->adhoc_entries) +
							index * layout->adhoc_entry_size,
						layout->adhoc_location);
	}
	return location;
}

/* Names such as <built-in> and <command-line> are not files. */
static const char *path_at(struct gcc_locations *locations, uint64_t address)
{
	const union map_value *known_path = map_find(&locations->paths_by_address, address);

	if (known_path)
		return known_path->pointer;

	const char *name = memory_string(locations->memory, address, PATH_MAX, &locations->scratch);
	AUTO_FREE char *path = *name && *name != '<' ? path_absolute(locations->cwd, name) : NULL;

	if (!memory_require(locations->memory, locations->paths.key_bytes < MAX_PATH_BYTES_KEPT))
		return NULL;
	return map_at(&locations->paths_by_address, address)->pointer =
		       (void *)dict_intern(&locations->paths, path);
}

struct gcc_place gcc_locate(struct gcc_locations *locations, uint64_t location)
{
	follow_line_table(locations);
	location = ordinary_location(locations, location);
	if (location < FIRST_REAL_LOCATION)
		return (struct gcc_place){};
	if (!locations->maps.count || location >= vec_last(&locations->maps).start)
		copy_new_maps(locations);

	const struct gcc_line_map *map = last_starting_by(&locations->maps, location);

	if (!map || locations->memory->failed)
		return (struct gcc_place){};
	return (struct gcc_place){ path_at(locations, map->file_address),
				   map->line + ((location - map->start) >> map->column_bits),
				   map->included_from };
}

const char *gcc_first_file(struct gcc_locations *locations)
{
	const struct gcc_layout *layout = locations->layout;

	follow_line_table(locations);
	return memory_string(locations->memory,
			     memory_field(locations->memory, table_field(locations, layout->maps),
					  layout->map_file),
			     PATH_MAX, &locations->scratch);
}
