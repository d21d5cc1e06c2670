/* The few lines that stackpulse-run prints on standard error when it is done. */
#pragma once

#include "tracer/record/tally.h"
#include "tracer/run/options.h"

void summary_print(const struct run_options *options, const struct source_choice *choice,
		   const struct run_row *run, const struct tally *tally);
