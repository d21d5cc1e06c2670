/* Decoding the few instructions of a function that returns a variable. */
#include "tracer/probe/getter.h"

static bool skip(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);

	return code->left >= size && !memcmp(code->at, bytes, size) && cursor_take(code, size);
}

/* Some distributions mark branch targets and keep frame pointers in every function. */
static void skip_x86_64_framing(struct cursor *code)
{
	while (skip(code, "\xf3\x0f\x1e\xfa") || /* endbr64 */
	       skip(code, "\x55") || /* push %rbp */
	       skip(code, "\x48\x89\xe5") || /* mov %rsp,%rbp */
	       skip(code, "\x5d")) /* pop %rbp */
		;
}

uint64_t getter_variable_x86_64(struct cursor code, uint64_t address)
{
	size_t size = code.left;

	skip_x86_64_framing(&code);
	if (!skip(&code, "\x48\x8b\x05")) /* mov DISTANCE(%rip),%rax */
		return 0;

	int32_t distance = cursor_read(&code, int32_t);
	uint64_t variable = address + (size - code.left) + distance;

	skip_x86_64_framing(&code);
	return skip(&code, "\xc3") ? variable : 0; /* ret */
}

#define AARCH64_BTI_C 0xd503245f
#define AARCH64_RET 0xd65f03c0

uint64_t getter_variable_aarch64(struct cursor code, uint64_t address)
{
	uint32_t page = cursor_read(&code, uint32_t);

	if (page == AARCH64_BTI_C) {
		page = cursor_read(&code, uint32_t);
		address += sizeof(page);
	}

	uint32_t load = cursor_read(&code, uint32_t);
	/* adrp xN, PAGES; ldr x0, [xN, WORDS * 8]; ret */
	int64_t pages = (int32_t)(page << 8) >> 13;
	uint64_t words = load >> 10 & 0xfff;

	if ((page & 0x9f000000) != 0x90000000 || (load & 0xffc0001f) != 0xf9400000 ||
	    (load >> 5 & 0x1f) != (page & 0x1f) || cursor_read(&code, uint32_t) != AARCH64_RET)
		return 0;
	return (address & ~UINT64_C(0xfff)) + (pages * 4 + (page >> 29 & 3)) * 4096 + words * 8;
}
