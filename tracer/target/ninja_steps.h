/* The steps that one ninja may run, from its manifest. Ninja itself tells nothing of them. */
#pragma once

#include "tracer/procfs/workload_file.h"

/* The strings last until the next call on the same ninja_steps. */
struct ninja_step {
	const char *output;
	const char *target; /* CMake's or Meson's, or else the output */
	const char *file; /* where its `build` statement is */
	uint32_t line;
};

/* `manifest` is the value of -f, or NULL. Nothing is read yet. */
struct ninja_steps *ninja_steps_create(const struct process_rights *rights, const char *manifest);
void ninja_steps_destroy(struct ninja_steps *steps);

/*
 * The step with this command, which ninja ran in `directory`; or NULL. If the command was not seen,
 * give the absolute path of the `output` instead. Of several steps with the same command only
 * the target is known, and only if they share it.
 */
const struct ninja_step *ninja_steps_find(struct ninja_steps *steps, const char *directory,
					  const char *command, const char *output);

/* Whether the manifest was past the limits of toolchain/ninja_file.h. */
bool ninja_steps_too_large(const struct ninja_steps *steps);
