/* What is known of a job's outputs, before and after it ran. Paths are interned. */
#pragma once

#include "analyze/why/jobs.h"

/* NULL if there is none. */
const struct account *first_account_with(const account_vec *accounts, enum fact_kind kind);

/* The first look by one of the job's commands that found the file there or missing; or NULL. */
const struct account *job_first_look(const struct job *job, const char *path);

/* The date that its main output had, or UNKNOWN if it had none or that is not known. */
int64_t job_old_output_ns(const struct job *job);

/* Either may be UNKNOWN. */
int64_t job_old_hash(const struct job *job, const char *path);
int64_t job_new_hash(const struct job *job, const char *path);

/* Whether all the outputs that could be compared have the same bytes as before. */
bool job_changed_nothing(const struct job *job);

/* Whether ninja had no record of an object file that was there. */
bool job_shows_lost_log(const struct job *job);
