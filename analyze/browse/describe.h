/* Nodes in words: a caption for a row, and the facts for the pane. The text is not yet escaped. */
#pragma once

#include "analyze/browse/outline.h"
#include "base/text.h"

struct caption {
	struct text name;
	struct text subject; /* the source file of a process, if it has one */
	struct text detail; /* arguments, or a module */
	struct text failure; /* "exit 2" */
	bool expandable;
};

void describe_caption(const struct outline *outline, const struct node *node, struct caption *out);
void caption_deinit(struct caption *caption);
#define AUTO_CAPTION AUTO(caption_deinit)

void describe_facts(const struct outline *outline, const struct node *node, fact_vec *out);
