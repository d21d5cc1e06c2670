/* The user registers of a sample, by their DWARF numbers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* PERF_REGISTER_MASK is the value for perf_event_attr.sample_regs_user. */
#if defined(__x86_64__)
#define REGISTER_COUNT 16
#define REGISTER_FP 6
#define REGISTER_SP 7
#define PERF_REGISTER_MASK 0xff01ffull /* ax to ip, and r8 to r15 */
#elif defined(__aarch64__)
#define REGISTER_COUNT 32
#define REGISTER_FP 29
#define REGISTER_SP 31
#define PERF_REGISTER_MASK 0x1ffffffffull /* x0 to x30, sp and pc */
#else
#error "stackpulse runs on x86-64 and aarch64"
#endif

#define PERF_REGISTER_COUNT (REGISTER_COUNT + 1)

struct registers {
	uint64_t pc;
	uint64_t dwarf[REGISTER_COUNT];
};

static inline uint64_t registers_sp(const struct registers *registers)
{
	return registers->dwarf[REGISTER_SP];
}

/* `values` are the PERF_REGISTER_COUNT words that follow the ABI word in a sample. */
void registers_from_perf(struct registers *registers, const uint64_t *values);

/*
 * Reads those of a thread in a ptrace stop. Of a 32-bit thread it reads only the program counter
 * and the stack pointer, and sets *compat. Returns false, with errno set, on failure.
 */
bool registers_from_ptrace(pid_t tid, struct registers *registers, bool *compat);
