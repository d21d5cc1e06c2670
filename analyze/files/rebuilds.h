/* What would run again if a file were touched: the jobs that read it, and all that follow them. */
#pragma once

#include "analyze/graph/accesses.h"
#include "analyze/graph/steps.h"

struct rebuild {
	uint32_t jobs;
	int64_t cpu_ns;
};

struct rebuilds;

/* The steps must outlive the result. */
struct rebuilds *rebuilds_create(const struct steps *steps, const struct accesses *accesses);
void rebuilds_destroy(struct rebuilds *rebuilds);
DEFINE_AUTO_PTR(struct rebuilds, rebuilds_destroy)

/*
 * Counts the jobs of these processes, and each job that read what a counted one wrote. A step that
 * no scheduler started counts as a job. The drivers above the jobs are left out.
 */
struct rebuild rebuilds_from(struct rebuilds *rebuilds, const u32_vec *process_ids);
