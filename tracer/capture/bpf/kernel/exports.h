/*
 * Finding a symbol that the current task's program exports, as tracer/probe/exports.c does. The
 * recorder cannot do it in time: make may fork within a millisecond of its exec.
 */
#pragma once

#include <linux/auxvec.h>
#include <linux/elf.h>

#include "tracer/capture/bpf/kernel/common.h"

#define DT_GNU_HASH 0x6ffffef5
#define MAX_AUXV_ENTRIES 32
#define MAX_PROGRAM_HEADERS 64
#define MAX_DYNAMIC_ENTRIES 256
#define MAX_CHAIN_LENGTH 256

/* The loader has just used all that is read here, so its pages are present. A failure gives 0. */
#define read_user(type, address)                                                 \
	({                                                                       \
		type value_;                                                     \
		bpf_probe_read_user(&value_, sizeof(value_), (void *)(address)); \
		value_;                                                          \
	})

struct exports {
	__u64 auxv, headers, header_count; /* from the kernel */
	__u64 bias, dynamic; /* from the program headers */
	__u64 hash_table, symbols; /* from the dynamic section */
};

static long auxv_step(__u32 index, struct exports *exports)
{
	__u64 entry[2];

	bpf_probe_read_kernel(entry, sizeof(entry),
			      (void *)(exports->auxv + index * sizeof(entry)));
	if (entry[0] == AT_PHDR)
		exports->headers = entry[1];
	if (entry[0] == AT_PHNUM)
		exports->header_count = entry[1];
	return entry[0] == AT_NULL;
}

static long header_step(__u32 index, struct exports *exports)
{
	Elf64_Phdr header = read_user(Elf64_Phdr, exports->headers + index * sizeof(header));

	if (header.p_type == PT_PHDR)
		exports->bias = exports->headers - header.p_vaddr;
	if (header.p_type == PT_DYNAMIC)
		exports->dynamic = exports->bias + header.p_vaddr;
	return exports->dynamic || index + 1 >= exports->header_count;
}

static long dynamic_step(__u32 index, struct exports *exports)
{
	Elf64_Dyn entry = read_user(Elf64_Dyn, exports->dynamic + index * sizeof(entry));
	__u64 address = entry.d_un.d_ptr;

	/* glibc's loader adds the bias in place, and musl's does not. */
	if (address < exports->bias)
		address += exports->bias;
	if (entry.d_tag == DT_GNU_HASH)
		exports->hash_table = address;
	if (entry.d_tag == DT_SYMTAB)
		exports->symbols = address;
	return entry.d_tag == DT_NULL;
}

static __always_inline void exports_open(struct exports *exports, struct mm_struct *mm)
{
	*exports = (struct exports){ .auxv = FIELD_ADDRESS(mm, saved_auxv) };
	bpf_loop(MAX_AUXV_ENTRIES, auxv_step, exports, 0);
	bpf_loop(MAX_PROGRAM_HEADERS, header_step, exports, 0);
	bpf_loop(MAX_DYNAMIC_ENTRIES, dynamic_step, exports, 0);
}

struct chain_walk {
	__u64 hashes; /* where the hash of symbol 0 would be */
	__u32 hash, index;
	bool found;
};

static long chain_step(__u32 step, struct chain_walk *walk)
{
	__u32 other = read_user(__u32, walk->hashes + walk->index * sizeof(other));

	walk->found = (other | 1) == (walk->hash | 1);
	walk->index += !walk->found;
	return walk->found || other & 1;
}

/*
 * The address in the file of the symbol with this GNU hash, or 0. Its 31 bits are taken for the
 * name. The function is global so that it is verified only once.
 */
__noinline __u64 exports_find(__u64 hash_table, __u64 symbols, __u32 hash)
{
	struct gnu_hash_header {
		__u32 buckets, first_symbol, bloom_words, bloom_shift;
	} header = read_user(struct gnu_hash_header, hash_table);

	if (!header.buckets)
		return 0;

	__u64 buckets = hash_table + sizeof(header) + header.bloom_words * sizeof(__u64);
	struct chain_walk walk = {
		.hashes = buckets + ((__u64)header.buckets - header.first_symbol) * sizeof(hash),
		.hash = hash,
		.index = read_user(__u32, buckets + hash % header.buckets * sizeof(hash)),
	};

	if (walk.index)
		bpf_loop(MAX_CHAIN_LENGTH, chain_step, &walk, 0);
	return walk.found ?
		       read_user(Elf64_Sym, symbols + walk.index * sizeof(Elf64_Sym)).st_value :
		       0;
}
