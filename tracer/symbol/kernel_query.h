/*
 * Asking the kernel for the name of one address. That takes microseconds, where reading all of
 * /proc/kallsyms takes longer than the rest of a short recording.
 */
#pragma once

#include "tracer/symbol/kallsyms.h"

struct kernel_query;

/* Returns NULL without CAP_BPF and CAP_PERFMON, or before Linux 5.13. */
struct kernel_query *kernel_query_create(void);

/* Accepts NULL. */
void kernel_query_destroy(struct kernel_query *query);

/* As kallsyms_find. The strings last until the next call. */
struct kernel_name kernel_query_find(struct kernel_query *query, uint64_t address);
