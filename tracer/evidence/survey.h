/*
 * Looking at a whole build's outputs as its scheduler starts, for what its steps could no longer
 * tell. Each function replaces `out` by the bytes of an event, and its work is bounded.
 */
#pragma once

#include "toolchain/records/builds.h"
#include "tracer/evidence/facts.h"

/* Ninja's log, and the state of each output in it. Steps delete some outputs before all else. */
void survey_ninja(const struct process_rights *rights, const struct build_place *build,
		  struct text *out);

/* The crates whose outputs are missing. Cargo deletes the others' before it starts rustc. */
void survey_cargo(const struct process_rights *rights, const struct build_place *build,
		  struct text *out);

/* The contents of nearby sources that a build may have generated: those newer than the makefile. */
void survey_make(const struct process_rights *rights, const struct build_place *build,
		 struct text *out);
