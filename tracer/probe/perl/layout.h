/* Where one release of Perl keeps what the probe reads. print_layout.in says what each is. */
#pragma once

#include "base/macros.h"

struct perl_layout {
	int minor; /* the 36 of 5.36 */

	/*
	 * In the interpreter of a Perl with threads. The distances are from PL_curcop, whose own
	 * place depends on the build. A Perl without threads has a variable for each.
	 */
	uint16_t op, stack_distance, values_distance, pad_distance;

	/* The stacks of contexts: cop.h. */
	uint16_t stack_values, stack_contexts, stack_outer, stack_top;
	uint16_t context_size, context_type, context_statement;
	uint16_t context_code, context_depth, context_caller_pad, context_eval_code;
	uint8_t type_mask, sub_type, eval_type;

	/* Ops and statements: op.h. The bits follow an op's type in its two bytes. */
	uint16_t op_bits, op_former_type, op_next_or_parent, op_first_child;
	uint16_t op_type_mask, op_has_sibling;
	uint16_t statement_line, statement_file;

	/* The bodies of subs, globs and packages: sv.h. */
	uint16_t code_package, code_start, code_glob, code_pads, code_flags, pads_array;
	uint32_t code_is_named;
	uint16_t glob_name, glob_package, key_length, key_text;
	uint16_t hash_last_bucket, hash_extra; /* with no `hash_extra`, that follows the buckets */
	uint16_t extra_name, extra_name_count;
};

/* A release between two rows has the earlier. NULL for any outside them, or in development. */
const struct perl_layout *perl_layout_find(int minor);

int perl_oldest_minor(void);
int perl_newest_minor(void);
