/* What the build waited for, and why its steps were rebuilt. */
#pragma once

#include "analyze/html/boxes.h"
#include "analyze/waits/waits.h"
#include "analyze/why/why.h"

struct causes {
	const struct steps *steps;
	wait_total_vec waits, waits_by_process;
	struct why why; /* zeroed for a clean build */
};

/* `baseline` may be NULL. Call causes_deinit even after an error. */
struct error *causes_find(struct causes *causes, const struct steps *steps,
			  const struct scope *baseline);
void causes_deinit(struct causes *causes);

/* The row of `rebuilds` that is the root cause of a process, from 1; or 0. */
uint32_t causes_rebuild_number(const struct causes *causes, uint32_t process_id);

/* Writes the fields waits, boxWaits and rebuilds of page/recording.js. */
void causes_write_json(const struct causes *causes, const struct boxes *boxes, struct json *json);
