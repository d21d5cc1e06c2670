/* The public views as CSV or JSON Lines, with run_id in each row. They need FOREST_MEMORY. */
#pragma once

#include "base/table.h"
#include "tree/scope.h"

/* A usage error that lists the views, unless this names one. */
struct error *views_check_name(const char *name);

/* Writes one view; or for a NULL name all of them, with the view's name in each row. */
struct error *views_write(struct scope *scope, enum table_format format, const char *name,
			  FILE *out);

/* Writes DIRECTORY/VIEW.EXTENSION for each view, and makes the directory if need be. */
struct error *views_write_directory(struct scope *scope, enum table_format format,
				    const char *directory, const char *extension);
