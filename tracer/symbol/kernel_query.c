/* A BPF program, attached to nothing, that formats its argument with the kernel's "%pS". */
#include "tracer/symbol/kernel_query.h"

#include <linux/bpf.h>
#include <sys/syscall.h>

#define ANSWER_BYTES 640

struct kernel_query {
	int format_fd, answer_fd, program_fd;
	char answer[ANSWER_BYTES];
};

/* The kernel rejects any stray byte after the fields of a command, hence the memset. */
#define BPF(command, ...)                                            \
	({                                                           \
		union bpf_attr attr;                                 \
		memset(&attr, 0, sizeof(attr));                      \
		__VA_ARGS__;                                         \
		(int)syscall(SYS_bpf, command, &attr, sizeof(attr)); \
	})

static int create_buffer(uint32_t size, uint32_t flags)
{
	return BPF(BPF_MAP_CREATE, attr.map_type = BPF_MAP_TYPE_ARRAY, attr.max_entries = 1,
		   attr.key_size = sizeof(uint32_t), attr.value_size = size,
		   attr.map_flags = flags);
}

static bool access_buffer(enum bpf_cmd command, int fd, void *bytes)
{
	uint32_t key = 0;

	return !BPF(command, attr.map_fd = fd, attr.key = (uintptr_t)&key,
		    attr.value = (uintptr_t)bytes);
}

/* return bpf_snprintf(answer, ANSWER_BYTES, format, &(u64){ arguments[0] }, 8); */
static int load_program(const struct kernel_query *query)
{
	const struct bpf_insn program[] = {
		{ BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_1, BPF_REG_1 },
		{ BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, BPF_REG_1, .off = -8 },
		{ BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_VALUE, .imm = query->answer_fd },
		{},
		{ BPF_ALU64 | BPF_MOV, BPF_REG_2, .imm = ANSWER_BYTES },
		{ BPF_LD | BPF_DW, BPF_REG_3, BPF_PSEUDO_MAP_VALUE, .imm = query->format_fd },
		{},
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_4, BPF_REG_10 },
		{ BPF_ALU64 | BPF_ADD, BPF_REG_4, .imm = -8 },
		{ BPF_ALU64 | BPF_MOV, BPF_REG_5, .imm = 8 },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_snprintf },
		{ BPF_JMP | BPF_EXIT },
	};

	return BPF(BPF_PROG_LOAD, attr.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT,
		   attr.insns = (uintptr_t)program, attr.insn_cnt = ARRAY_SIZE(program),
		   attr.license = (uintptr_t) "Dual MIT/GPL");
}

static bool ask(struct kernel_query *query, uint64_t address)
{
	return !BPF(BPF_PROG_TEST_RUN, attr.test.prog_fd = query->program_fd,
		    attr.test.ctx_in = (uintptr_t)&address,
		    attr.test.ctx_size_in = sizeof(address)) &&
	       access_buffer(BPF_MAP_LOOKUP_ELEM, query->answer_fd, query->answer);
}

struct kernel_query *kernel_query_create(void)
{
	struct kernel_query *query = NEW(struct kernel_query);
	char format[] = "%pS";

	query->answer_fd = create_buffer(ANSWER_BYTES, 0);
	query->format_fd = create_buffer(sizeof(format), BPF_F_RDONLY_PROG);
	query->program_fd = -1;
	/* The verifier takes only a format that can no longer change. */
	if (access_buffer(BPF_MAP_UPDATE_ELEM, query->format_fd, format) &&
	    !BPF(BPF_MAP_FREEZE, attr.map_fd = query->format_fd) &&
	    (query->program_fd = load_program(query)) >= 0 && ask(query, 0))
		return query;
	kernel_query_destroy(query);
	return NULL;
}

void kernel_query_destroy(struct kernel_query *query)
{
	if (!query)
		return;
	close_cleanup(&query->program_fd);
	close_cleanup(&query->answer_fd);
	close_cleanup(&query->format_fd);
	free(query);
}

struct kernel_name kernel_query_find(struct kernel_query *query, uint64_t address)
{
	struct kernel_name found = { NULL, KERNEL_MODULE, address, address + 1 };
	char *rest = query->answer;

	/* The answer is "NAME+OFFSET/SIZE", with " [MODULE]" after some; or the address again. */
	if (!ask(query, address) || !*rest || starts_with(rest, "0x"))
		return found;

	char *place = strsep(&rest, " ");

	found.function = strsep(&place, "+");
	found.module = rest ?: KERNEL_MODULE;
	if (place) {
		found.start -= strtoull(place, &place, 16);
		if (*place == '/')
			found.end = MAX(found.end, found.start + strtoull(place + 1, NULL, 16));
	}
	return found;
}
