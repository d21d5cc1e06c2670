/* Finding a static variable through an exported function that does nothing but return it. */
#pragma once

#include "base/cursor.h"

/* How much of the function is looked at. */
#define GETTER_BYTES 32

/*
 * Each takes the code at `address`, and returns the address of the 64-bit variable that it loads;
 * or 0 if the function has any other shape.
 */
uint64_t getter_variable_x86_64(struct cursor code, uint64_t address);
uint64_t getter_variable_aarch64(struct cursor code, uint64_t address);

#ifdef __aarch64__
#define getter_variable getter_variable_aarch64
#else
#define getter_variable getter_variable_x86_64
#endif
