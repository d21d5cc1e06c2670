/* Keeping a sorted copy of a process's mappings, and telling when it is out of date. */
#include "tracer/capture/ptrace/tracee/code_map.h"

#include <inttypes.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/search.h"

/* The process must have run for this many times what the last reading cost. */
#define RATION_IF_NEEDED 20
#define RATION_IF_IN_DOUBT 200

/* A library that only calls others, or that replaced one of the same path, shows in no check. */
#define DOUBT_AFTER_NS (250 * NS_PER_MS)

struct region {
	uint64_t start, end;
	uint64_t path_hash, file_hash; /* the second covers the device, the inode and the offset */
	bool is_loader, may_be_unloaded;
	int64_t checked_at_sample;
};

typedef VEC(struct region) region_vec;

struct code_map {
	region_vec code;
	region_vec files; /* every mapping of a file, executable or not */
	uint64_t unloadable_start, unloadable_end; /* around the code that may be unloaded */
	int64_t samples, read_ns, cost_ns, cpu_since_ns;
	bool is_stale;
	bool read_while_loading; /* so that libraries were about to be mapped */
};

void code_map_forget(struct traced_process *process)
{
	struct code_map *map = TAKE_PTR(process->code);

	if (map) {
		vec_deinit(&map->code);
		vec_deinit(&map->files);
	}
	free(map);
	process->runs_go = false;
}

static struct region *find(const region_vec *regions, uint64_t address)
{
	struct region *region = last_starting_by(regions, address);

	return region && address < region->end ? region : NULL;
}

static uint64_t hash_path(const char *path)
{
	return XXH3_64bits(path, strlen(path));
}

static bool is_loader(const struct proc_mapping *mapping)
{
	return starts_with(path_base(mapping->path), "ld-linux");
}

static bool may_be_unloaded(const struct traced_process *process,
			    const struct proc_mapping *mapping)
{
	return mapping->inode && mapping->inode != process->program_inode &&
	       !starts_with(path_base(mapping->path), "libc.so.") && !is_loader(mapping);
}

static void add_change(mapping_vec *changed, const struct proc_mapping *mapping)
{
	vec_push(changed, (struct mapped_file){ mapping->start, mapping->end - mapping->start,
						mapping->file_offset, xstrdup(mapping->path),
						mapping->device, mapping->inode });
}

static void add_code(const struct traced_process *process, const struct proc_mapping *mapping,
		     const region_vec *before, mapping_vec *changed)
{
	struct code_map *map = process->code;
	uint64_t file[] = { mapping->device, mapping->inode, mapping->file_offset };
	struct region region = { mapping->start,
				 mapping->end,
				 hash_path(mapping->path),
				 XXH3_64bits(file, sizeof(file)),
				 is_loader(mapping),
				 may_be_unloaded(process, mapping),
				 map->samples };
	const struct region *old = find(before, region.start);

	if (!old || old->start != region.start || old->end != region.end ||
	    old->file_hash != region.file_hash || old->path_hash != region.path_hash)
		add_change(changed, mapping);
	if (region.may_be_unloaded) {
		map->unloadable_start = MIN(map->unloadable_start, region.start);
		map->unloadable_end = region.end;
	}
	vec_push(&map->code, region);
}

static void read_all(struct tracer *tracer, const struct tracee *tracee, mapping_vec *changed)
{
	struct code_map *map = tracee->process->code;
	int64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	struct proc_mapping mapping;

	if (!procfs_read(&tracer->file, tracee->tid, "maps") || !tracer->file.count)
		return;

	AUTO_VEC region_vec before = TAKE(map->code, (region_vec){});

	map->files.count = 0;
	map->unloadable_start = UINT64_MAX;
	for (char *rest = tracer->file.items, *line; (line = strsep(&rest, "\n"));) {
		if (!procfs_parse_mapping(line, &mapping))
			continue;
		if (mapping.inode)
			vec_push(&map->files, (struct region){ mapping.start, mapping.end });
		if (mapping.executable)
			add_code(tracee->process, &mapping, &before, changed);
	}
	map->read_ns = clock_now_ns();
	map->cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	map->cpu_since_ns = 0;
	map->is_stale = false;
}

static bool can_afford(const struct code_map *map, int ration)
{
	return map->cpu_since_ns >= map->cost_ns * ration;
}

/* procfs finds this one mapping without a walk over the others. */
static bool is_still_mapped(pid_t tid, const struct region *region)
{
	char name[64];

	snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, region->start, region->end);

	AUTO_FREE char *path = procfs_link(tid, name);

	return path && hash_path(path) == region->path_hash;
}

/* If the address is in code that has gone, marks that and tells the recorder it has no name. */
static bool drop_if_gone(struct code_map *map, pid_t tid, uint64_t address, mapping_vec *changed)
{
	if (address < map->unloadable_start || address >= map->unloadable_end)
		return false;

	struct region *region = find(&map->code, address);

	if (!region || !region->may_be_unloaded ||
	    TAKE(region->checked_at_sample, map->samples) == map->samples ||
	    is_still_mapped(tid, region))
		return false;
	add_change(changed, &(struct proc_mapping){ region->start, region->end, .path = "" });
	*region = (struct region){ region->start, region->start };
	return true;
}

/* Any word of the stack may be a return address. */
static bool drop_what_has_gone(struct code_map *map, pid_t tid, uint64_t pc,
			       const struct text *stack, mapping_vec *changed)
{
	bool dropped = drop_if_gone(map, tid, pc, changed);

	for (size_t at = 0; at + sizeof(uint64_t) <= stack->count; at += sizeof(uint64_t)) {
		uint64_t word;

		memcpy(&word, stack->items + at, sizeof(word));
		dropped |= drop_if_gone(map, tid, word, changed);
	}
	return dropped;
}

/* To read on into a file could wait for its server, which may be a tracee. */
static size_t room_before_next_file(const struct code_map *map, uint64_t sp, size_t limit)
{
	size_t next = count_up_to(map->files.items, map->files.count, start, sp);

	return next < map->files.count ? MIN(map->files.items[next].start - sp, limit) : limit;
}

static bool is_in_doubt(const struct code_map *map)
{
	/* Most libraries are loaded early, so look again at the samples 2, 4, 8 and so on. */
	return !(map->samples & (map->samples - 1)) ||
	       clock_now_ns() - map->read_ns > DOUBT_AFTER_NS;
}

static bool is_in_loader(const struct code_map *map, uint64_t pc)
{
	const struct region *region = find(&map->code, pc);

	return region && region->is_loader;
}

static bool is_due(const struct code_map *map, uint64_t pc)
{
	if (map->read_while_loading && !is_in_loader(map, pc))
		return true;
	if (map->is_stale)
		return can_afford(map, RATION_IF_NEEDED);
	return is_in_doubt(map) && can_afford(map, RATION_IF_IN_DOUBT);
}

void code_map_take_stack(struct tracer *tracer, const struct tracee *tracee,
			 const struct registers *registers, int64_t cpu_ns, mapping_vec *changed)
{
	struct traced_process *process = tracee->process;
	struct code_map *map = process->code = process->code ?: NEW(struct code_map);
	uint64_t sp = registers_sp(registers);

	map->samples++;
	map->cpu_since_ns += cpu_ns;
	map->is_stale |= !map->read_ns || find(&map->files, sp) || !find(&map->code, registers->pc);
	if (is_due(map, registers->pc)) {
		read_all(tracer, tracee, changed);
		map->read_while_loading = is_in_loader(map, registers->pc);
	}
	tracee_read(tracee, sp, room_before_next_file(map, sp, tracer->config.stack_bytes),
		    &tracer->memory);
	if (!tracer->config.perf_running && tracer->trials.has_map_files &&
	    drop_what_has_gone(map, tracee->tid, registers->pc, &tracer->memory, changed) &&
	    can_afford(map, RATION_IF_NEEDED))
		read_all(tracer, tracee, changed);
}
