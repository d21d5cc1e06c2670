/* Finding text in command lines and in the names of tools, sources, targets and functions, opened
 * or not. */
#pragma once

#include "analyze/browse/outline.h"

/* A zeroed search matches nothing. */
struct search {
	char *text;
	uint8_t *processes, *tools; /* enum hit, by id */
	bool *functions;
	int64_t function_weight; /* of the samples with a matching function on the stack */
};

/* Replaces the search. Case is ignored. */
void search_start(struct search *search, struct costs *costs, const char *text);
void search_deinit(struct search *search);

bool search_matches(const struct search *search, const struct costs *costs,
		    const struct node *node);

/*
 * The next match under `top` after `from`, or before it, going round at the ends; or NULL. It grows
 * only the nodes that hold a match.
 */
struct node *search_next(const struct search *search, struct outline *outline, struct node *top,
			 struct node *from, bool backward);

/* The heaviest match under `top`, or NULL. Where many nodes hold one, it tries only the first. */
struct node *search_heaviest(const struct search *search, struct outline *outline,
			     struct node *top);
