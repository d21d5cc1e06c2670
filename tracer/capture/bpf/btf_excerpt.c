/*
 * Copies a few structures, and what they hold by value, out of the kernel's BTF. It reads the
 * format of <linux/btf.h> in place: libbpf would first copy all 5 MB, which was a fifth of our
 * start.
 */
#include "tracer/capture/bpf/btf_excerpt.h"

#ifdef HAVE_BPF

#include <bpf/btf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/dict.h"
#include "base/io.h"
#include "base/text.h"

/* What follows the head of a type: a fixed part, and one item for each of its `vlen`. */
static const struct {
	size_t fixed, item;
} tail_bytes[] = {
	[BTF_KIND_INT] = { sizeof(uint32_t) },
	[BTF_KIND_ARRAY] = { sizeof(struct btf_array) },
	[BTF_KIND_STRUCT] = { 0, sizeof(struct btf_member) },
	[BTF_KIND_UNION] = { 0, sizeof(struct btf_member) },
	[BTF_KIND_ENUM] = { 0, sizeof(struct btf_enum) },
	[BTF_KIND_FUNC_PROTO] = { 0, sizeof(struct btf_param) },
	[BTF_KIND_VAR] = { sizeof(struct btf_var) },
	[BTF_KIND_DATASEC] = { 0, sizeof(struct btf_var_secinfo) },
	[BTF_KIND_DECL_TAG] = { sizeof(int32_t) },
	[BTF_KIND_ENUM64] = { 0, 3 * sizeof(uint32_t) },
};

struct excerpt {
	VEC(const struct btf_type *) kernel_types; /* by id; the first is void, and NULL */
	const char *kernel_strings;
	u32_vec picked; /* the kernel's ids, in the order of the copy's */
	struct map ids; /* from the kernel's to the copy's */
	struct text types, strings; /* of the copy */
};

static void excerpt_deinit(struct excerpt *excerpt)
{
	vec_deinit(&excerpt->kernel_types);
	vec_deinit(&excerpt->picked);
	map_deinit(&excerpt->ids);
	vec_deinit(&excerpt->types);
	vec_deinit(&excerpt->strings);
}

static size_t type_bytes(const struct btf_type *type)
{
	return sizeof(*type) + tail_bytes[btf_kind(type)].fixed +
	       tail_bytes[btf_kind(type)].item * btf_vlen(type);
}

/* The kernel has checked its own BTF, so only a kind that is newer than this code can fail. */
static bool index_types(struct excerpt *excerpt, const struct btf_header *header)
{
	const char *body = (const char *)header + header->hdr_len;
	const char *at = body + header->type_off, *end = at + header->type_len;

	excerpt->kernel_strings = body + header->str_off;
	vec_push(&excerpt->kernel_types, NULL);
	for (const struct btf_type *type; at < end; at += type_bytes(type)) {
		type = (const struct btf_type *)at;
		if (btf_kind(type) >= ARRAY_SIZE(tail_bytes))
			return false;
		vec_push(&excerpt->kernel_types, type);
	}
	return true;
}

/* Returns the id that a type has in the copy. Typedefs and qualifiers are left out. */
static uint32_t pick(struct excerpt *excerpt, uint32_t id)
{
	const struct btf_type *type;

	while ((type = excerpt->kernel_types.items[id]) &&
	       (btf_is_mod(type) || btf_is_typedef(type)))
		id = type->type;
	if (!type)
		return 0;
	if (!map_find(&excerpt->ids, id)) {
		vec_push(&excerpt->picked, id);
		map_at(&excerpt->ids, id)->number = (int64_t)excerpt->picked.count;
	}
	return map_find(&excerpt->ids, id)->number;
}

static void copy_name(struct excerpt *excerpt, uint32_t *offset)
{
	const char *name = excerpt->kernel_strings + *offset;

	*offset = *name ? excerpt->strings.count : 0;
	if (*name)
		text_append(&excerpt->strings, name, strlen(name) + 1);
}

/* Pointers point to void, and enums lose their values: no relocation of ours looks at those. */
static void copy_type(struct excerpt *excerpt, const struct btf_type *original)
{
	AUTO_FREE struct btf_type *type = xmemdup(original, type_bytes(original));

	copy_name(excerpt, &type->name_off);
	if (btf_is_ptr(type)) {
		type->type = 0;
	} else if (btf_is_any_enum(type)) {
		type->info -= btf_vlen(type);
	} else if (btf_is_array(type)) {
		btf_array(type)->type = pick(excerpt, btf_array(type)->type);
		btf_array(type)->index_type = pick(excerpt, btf_array(type)->index_type);
	}
	for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		struct btf_member *member = &btf_members(type)[i];

		copy_name(excerpt, &member->name_off);
		member->type = pick(excerpt, member->type);
	}
	text_append(&excerpt->types, type, type_bytes(type));
}

static void pick_structures(struct excerpt *excerpt, const struct btf *wanted)
{
	AUTO(dict_deinit) struct dict names = {};

	for (uint32_t id = 1; id < btf__type_cnt(wanted); id++) {
		const struct btf_type *type = btf__type_by_id(wanted, id);
		const char *name = btf__name_by_offset(wanted, type->name_off);

		if (btf_is_struct(type) && *name)
			dict_at(&names, name, (strstr(name, "___") ?: strchr(name, '\0')) - name);
	}
	for (uint32_t id = 1; id < excerpt->kernel_types.count; id++) {
		const struct btf_type *type = excerpt->kernel_types.items[id];

		if (btf_is_struct(type) &&
		    dict_find_string(&names, excerpt->kernel_strings + type->name_off))
			pick(excerpt, id);
	}
}

static struct error *write_excerpt(const void *kernel, const struct btf *wanted, int fd)
{
	AUTO(excerpt_deinit) struct excerpt excerpt = {};

	if (!index_types(&excerpt, kernel))
		return error_remedy(error_new(KERNEL_BTF_PATH " has types of an unknown kind"),
				    "use --capture ptrace on this kernel");
	pick_structures(&excerpt, wanted);
	text_add_char(&excerpt.strings, '\0');
	/* Copying a type picks those that it holds. */
	for (size_t i = 0; i < excerpt.picked.count; i++)
		copy_type(&excerpt, excerpt.kernel_types.items[excerpt.picked.items[i]]);

	struct btf_header header = { .magic = BTF_MAGIC,
				     .version = BTF_VERSION,
				     .hdr_len = sizeof(header),
				     .type_len = excerpt.types.count,
				     .str_off = excerpt.types.count,
				     .str_len = excerpt.strings.count };

	if (write_all(fd, &header, sizeof(header)) &&
	    write_all(fd, excerpt.types.items, excerpt.types.count) &&
	    write_all(fd, excerpt.strings.items, excerpt.strings.count))
		return NULL;
	return error_from_errno("cannot copy the kernel's types");
}

static struct error *unreadable(void)
{
	return error_remedy(error_from_errno("cannot read " KERNEL_BTF_PATH),
			    "mount /sys, on a kernel built with CONFIG_DEBUG_INFO_BTF");
}

struct error *btf_excerpt_write(const struct btf *wanted, int fd)
{
	AUTO_CLOSE int kernel_fd = open(KERNEL_BTF_PATH, O_RDONLY | O_CLOEXEC);
	AUTO_TEXT struct text copy = {};
	struct stat status;

	if (kernel_fd < 0 || fstat(kernel_fd, &status))
		return unreadable();

	/* Since Linux 6.16 the file can be mapped, which saves reading it a page at a time. */
	void *mapped = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, kernel_fd, 0);

	if (mapped != MAP_FAILED) {
		struct error *error = write_excerpt(mapped, wanted, fd);

		munmap(mapped, status.st_size);
		return error;
	}
	if (!text_read_fd(&copy, kernel_fd, SIZE_MAX) || copy.count < sizeof(struct btf_header))
		return unreadable();
	return write_excerpt(copy.items, wanted, fd);
}

#endif
