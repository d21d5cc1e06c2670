/* The formats of `export`, and what they share. Each writes what the scope selects. */
#pragma once

#include "base/text.h"
#include "tree/weights.h"

struct export_job {
	struct scope *scope;
	FILE *out;
	enum weight_kind kind;
	bool weighted; /* folded stacks hold weights, and not counts of samples */
};

struct error *export_folded(const struct export_job *job);
struct error *export_svg(const struct export_job *job);
struct error *export_pprof(const struct export_job *job);
struct error *export_perf_script(const struct export_job *job);
struct error *export_perfetto(const struct export_job *job);
struct error *export_otlp(const struct export_job *job);
struct error *export_compile_commands(const struct export_job *job);

/* Given the sums of what is exported: fails if it is no sample, and notes what was not sampled. */
struct error *export_review_samples(const struct export_job *job, const struct weights *weights);

/* Fills zeroed weights, and reviews them. */
struct error *export_collect(const struct export_job *job, struct weights *weights);

/* What the weights measure, as a word: the name of their kind, or of the event. */
const char *export_weight_name(const struct export_job *job);

/* When the recording began, since 1970; 0 if that is not known. */
int64_t export_start_unix_ns(const struct run_row *run);

/* Appends a name as one inert line, with `stand_in` for each `separator` of the format. */
void export_add_name(struct text *out, const char *name, char separator, char stand_in);

/* Points `tool`, zeroed at first, at the entries of each tool in turn. Returns false at the end. */
bool export_next_tool(const struct weights *all, struct weights *tool);
