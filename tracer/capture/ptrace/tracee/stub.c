/* Finding room for the stub and for a script. */
#include "tracer/capture/ptrace/tracee/stub.h"

#include <elf.h>
#include <sys/auxv.h>

#include "tracer/procfs/task_memory.h"

/* More than any architecture saves beside a script. */
#define SAVED_REGISTERS_BYTES 128

static size_t stub_size(void)
{
	return arch_stub_end - arch_stub;
}

/* Every 64-bit process has the same vdso as the recorder. Returns 0 if it has no room. */
static uint64_t find_room(void)
{
	const char *image = (const char *)getauxval(AT_SYSINFO_EHDR);
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;

	if (!image)
		return 0;

	const Elf64_Phdr *segments = (const Elf64_Phdr *)(image + header->e_phoff);
	uint64_t size = header->e_shoff + (uint64_t)header->e_shnum * header->e_shentsize;
	uint64_t offset = roundup(size, getpagesize()) - roundup(stub_size(), 16);

	for (int i = 0; i < header->e_phnum; i++)
		if (segments[i].p_offset + segments[i].p_filesz > offset)
			return 0;
	return offset;
}

static uint64_t stub_offset(void)
{
	static uint64_t offset;

	return offset = offset ?: find_room();
}

uint64_t stub_address(const struct traced_process *process, const char *label)
{
	return process->vdso + stub_offset() + (label - arch_stub);
}

bool stub_contains(const struct traced_process *process, uint64_t pc)
{
	return process->vdso && pc - stub_address(process, arch_stub) < stub_size();
}

static bool memory_starts_with(pid_t tid, uint64_t address, const void *bytes)
{
	long word = ptrace_call(PTRACE_PEEKTEXT, tid, address, 0);

	return !memcmp(&word, bytes, sizeof(word));
}

/* A program may have moved or unmapped its vdso, so look before every use. */
static bool install(const struct traced_process *process, pid_t tid)
{
	uint64_t address = stub_address(process, arch_stub);

	if (!process->vdso || !stub_offset())
		return false;
	return memory_starts_with(tid, address, arch_stub) ||
	       (memory_starts_with(tid, process->vdso, (void *)getauxval(AT_SYSINFO_EHDR)) &&
		request_write(tid, address, arch_stub, stub_size()));
}

/* Go takes signals on a stack of their own, and keeps little room below a goroutine's. */
static bool overflows_goroutine(const struct stopped_thread *thread)
{
	uint64_t bounds[2] = {};

	if (arch_goroutine(thread))
		task_memory_read(thread->tid, arch_goroutine(thread), bounds, sizeof(bounds));
	return bounds[0] < thread->sp && thread->sp <= bounds[1] &&
	       arch_script_address(thread) - SAVED_REGISTERS_BYTES < bounds[0];
}

uint64_t script_address(const struct stopped_thread *thread, const struct script *script,
			const void *part)
{
	return arch_script_address(thread) + ((const char *)part - (const char *)script);
}

struct system_call *script_add(struct script *script, struct system_call call, int64_t expected)
{
	script->calls[script->call_count] = (struct script_call){ call, expected };
	return &script->calls[script->call_count++].call;
}

bool stub_run(const struct traced_process *process, const struct stopped_thread *thread,
	      struct script *script)
{
	script->calls[script->call_count - 1].expected = SCRIPT_END;
	return !thread->compat && install(process, thread->tid) && !overflows_goroutine(thread) &&
	       arch_run_script(thread, stub_address(process, arch_stub), script);
}
