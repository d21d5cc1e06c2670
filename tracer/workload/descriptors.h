/*
 * The descriptors that stackpulse-run inherits. They are the command's: a pipe has no end, a lock
 * is not released and a file system cannot be unmounted while another process holds one.
 */
#pragma once

#include "tracer/procfs/procfs.h"

/* Puts /dev/null in the place of each closed standard descriptor, until the next exec. */
void descriptors_fill_standard(void);

/* Lists those above standard error that came through the exec. */
void descriptors_list_inherited(int_vec *inherited);

/* Closes them, and puts /dev/null in the place of standard input and output. */
void descriptors_let_go(int_vec *inherited);

void descriptors_close_all_but(int kept);
