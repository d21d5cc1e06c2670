/* How reports word a header, a chain of includes and the place of a definition. */
#pragma once

#include "analyze/code/costs.h"

/* A path below the command's directory, or else as it is included: <regex>, gtest/gtest.h.
 */
void code_add_header(struct text *out, const struct scope *scope, const char *path);

enum route_style { ROUTE_WHOLE, ROUTE_BRIEF /* the first and the last */, ROUTE_ABSOLUTE };

/*
 * Appends the headers through which the chain's own header is reached, from the outermost, each
 * with the line of its #include: "app.h:3 > util.h:12". Nothing if the source includes it itself.
 */
void code_add_route(struct text *out, const struct code_costs *costs, uint32_t chain,
		    enum route_style style);

/* Appends "FILE:LINE", or as much of that as is known. */
void code_add_place(struct text *out, const struct scope *scope, const char *file, uint32_t line);

/* The same for a row. A script's path is not shortened as a header's is. */
void code_add_definition(struct text *out, const struct scope *scope, const struct code_row *row);

/* Whether a header belongs to the system or an installed library, and so is not the user's to edit.
 */
bool code_is_installed(const struct scope *scope, const char *path);
