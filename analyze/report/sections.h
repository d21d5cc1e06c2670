/* What the page of `stackpulse-analyze report` says. */
#pragma once

#include "analyze/advice/advice.h"
#include "analyze/diff/verdict.h"
#include "analyze/report/page.h"
#include "analyze/targets/targets.h"

#define REPORT_FOREST_PARTS (ADVICE_FOREST_PARTS | TARGETS_FOREST_PARTS | FOREST_STATUS)

struct report {
	const struct graph *graph;
	const struct advice *advice;
	const struct verdict *verdict; /* NULL if there is no baseline */
	const struct digest *digest;
	size_t rows; /* of each table */
};

struct error *report_fill_page(const struct report *report, struct page *page);
