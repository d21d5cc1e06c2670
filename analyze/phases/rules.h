/* Rules that mark functions with phases, and the text that they are written in. */
#pragma once

#include "base/dict.h"
#include "base/error.h"

/* A rule's phase if it says that its functions mark nothing; also the phase of no rule. */
#define RULE_NO_PHASE 0
#define RULES_MAX_PHASES 250

struct rule {
	const char *pattern;
	const char *caller; /* a pattern for the function's direct caller, or NULL */
	uint8_t phase;
};

/* Some tools, and the rules for them. */
struct rule_section {
	VEC(const char *) tools; /* patterns, or @ and the name of a family of tools */
	VEC(struct rule) rules;
};

/* A zeroed one is empty. Earlier rules win. */
struct rules {
	VEC(struct rule_section) sections;
	struct dict phases; /* a phase is the index of its name; 0 is "-", and 1 is "other" */
	struct dict patterns;
};

/* Adds the rules of a file's contents; `name` is for errors. docs/reports.md has the syntax. */
struct error *rules_parse(struct rules *rules, const char *name, const char *bytes, size_t size);
void rules_deinit(struct rules *rules);

bool rules_section_has_tool(const struct rule_section *section, const char *tool);

/* The first rule for the function, or NULL. A caller of NULL fits every rule. */
const struct rule *rules_section_find(const struct rule_section *section, const char *function,
				      const char *caller);
