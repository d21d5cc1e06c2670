/* What the files of the Perl probe share. */
#pragma once

#include "tracer/probe/perl/layout.h"
#include "tracer/probe/probe.h"

/* The head of a value, which every release has alike. */
#define PERL_VALUE_BODY 0
#define PERL_VALUE_ARRAY 16

struct perl {
	const struct probed_process *process;
	struct memory *memory;
	const struct perl_layout *layout;

	uint64_t interpreter_variable; /* PL_curinterp; 0 in a Perl without threads */

	/* The addresses of PL_op, PL_curcop, PL_curstackinfo and PL_comppad. */
	struct {
		uint64_t op, statement, stack, pad;
	} variables;

	/* A statement in this range is PL_compiling, which says what is being compiled. */
	uint64_t compiling_start, compiling_size;

	/* What earlier walks have shown. Each is 0 until then. */
	uint32_t statement_type; /* OP_NEXTSTATE, whose number differs between releases */
	uint64_t main_pad; /* which holds the variables of the main program */
	const char *main_file; /* one of `paths` */

	struct map sub_names; /* by the address of a glob or key */
	struct map paths; /* by a hash of the name that Perl has */
};

/* Each string lasts until the next call of perl_names_trim. It is NULL if the walk fails. */
const char *perl_sub_name(struct perl *perl, uint64_t code_body);
const char *perl_statement_file(struct perl *perl, uint64_t statement);

/* Forgets the names if they have become many. */
void perl_names_trim(struct perl *perl);
void perl_names_deinit(struct perl *perl);

/* Adds the frames of the stack to the reading. */
void perl_walk(struct perl *perl, struct text *reading);
