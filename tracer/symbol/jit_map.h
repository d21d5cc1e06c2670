/* Following the perf map of one process as it grows. */
#pragma once

#include "tracer/symbol/perf_map.h"

struct jit_map;

/* `start_ns`, on CLOCK_MONOTONIC, is when the process began. An older map is not its own. */
struct jit_map *jit_map_create(pid_t pid, int64_t start_ns);

/* Accepts NULL. */
void jit_map_destroy(struct jit_map *map);

/* Reads what was added to the file, which may be written as late as the process's exit. */
void jit_map_update(struct jit_map *map);

struct perf_map *jit_map_symbols(struct jit_map *map);
