/* The unwinding rules of one module, each derived once and shared by all processes. */
#pragma once

#include "base/dict.h"
#include "tracer/module/module.h"
#include "tracer/unwind/rule.h"

/* What is kept for each address that was unwound. It takes the place of a map's value. */
struct __attribute__((may_alias)) cached_address {
	uint32_t rule_index; /* in rules.distinct */
	uint32_t frame_id; /* see unwind_cache_frame_id */
};

_Static_assert(sizeof(struct cached_address) == sizeof(union map_value), "it must fit in a map");

struct rules {
	struct module *module;
	struct map addresses; /* ELF address -> struct cached_address */
	VEC(struct rule) distinct; /* a large compiler has a few hundred */
	struct dict indexes; /* the same rules as keys, to find the index of one */
	bool debug_frame_sought;
	Dwarf *debug_frame;
	struct general_unwinder *general; /* made on first use */
};

/* They belong to the module. */
struct rules *rules_of(struct module *module);

/* Both return what is cached for the address, valid until the next rule is derived. */
RETURNS_NONNULL struct cached_address *rules_derive(struct rules *rules, uint64_t elf_vaddr);

static inline struct cached_address *rules_find(const struct rules *rules, uint64_t elf_vaddr)
{
	return (void *)map_find(&rules->addresses, elf_vaddr);
}

/* Starts to load what rules_find will read for the address. */
static inline void rules_prefetch(const struct rules *rules, uint64_t elf_vaddr)
{
	if (rules->addresses.count)
		__builtin_prefetch(&rules->addresses.slots[map_home(&rules->addresses, elf_vaddr)]);
}

/* Returns the rule, valid until the next call, and the address's frame id, which is 0 at first. */
static inline const struct rule *rules_at(struct rules *rules, uint64_t elf_vaddr,
					  uint32_t *frame_id)
{
	const struct cached_address *cached = rules_find(rules, elf_vaddr) ?:
						      rules_derive(rules, elf_vaddr);

	*frame_id = cached->frame_id;
	return &rules->distinct.items[cached->rule_index];
}
