/* One pinned file. */
#include "tracer/module/pin.h"

#include <xxhash.h>

#include "base/clock.h"

/* They are many, and only an upgrade deletes them. */
#define SYSTEM_FILE_CHECK_NS (3 * NS_PER_S)

static const char *const memory_prefixes[] = { "//anon", "/memfd:", "/dev/zero", "/SYSV",
					       "/anon_hugepage" };

bool is_memory_path(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(memory_prefixes); i++)
		if (starts_with(path, memory_prefixes[i]))
			return true;
	return false;
}

static uint64_t key_of_facts(const char *path, const void *facts, size_t size)
{
	return XXH3_64bits_withSeed(path, strlen(path), XXH3_64bits(facts, size));
}

uint64_t pin_key_of_mapping(const struct mapped_file *mapping)
{
	const uint64_t facts[] = { mapping->device, mapping->inode, mapping->inode_generation };

	return key_of_facts(mapping->path, facts, sizeof(facts));
}

uint64_t pin_key_of_status(const char *path, const struct stat *status)
{
	const uint64_t facts[] = { status->st_dev,	    status->st_ino,
				   status->st_size,	    status->st_mtim.tv_sec,
				   status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
				   status->st_ctim.tv_nsec };

	return key_of_facts(path, facts, sizeof(facts));
}

static void pin_destroy(struct pinned_file *file)
{
	struct pin *pin = pin_of(file);

	if (pin->postponed)
		pin->destroy_postponed(pin->postponed);
	pinned_file_release(pin->resolved);
	image_deinit(&pin->image);
	free(pin->rights);
	free(pin->path);
	free(pin);
}

struct pin *pin_create(const char *path, uint64_t key, struct image image)
{
	struct pin *pin = NEW(struct pin);

	*pin = (struct pin){ { 1, pin_destroy }, key, xstrdup(path), image };
	return pin;
}

struct pinned_file *pinned_file_missing(const struct mapped_file *mapping)
{
	const char *path = mapping->path ?: "";

	if ((path[0] != '/' && strcmp(path, VDSO_PATH)) || is_memory_path(path))
		return NULL;
	return &pin_create(path, pin_key_of_mapping(mapping), IMAGE_EMPTY)->file;
}

const char *pinned_file_path(const struct pinned_file *file)
{
	return pin_of(file)->path;
}

uint64_t pinned_file_key(const struct pinned_file *file)
{
	return pin_of(file)->key;
}

const struct image *pinned_file_image(const struct pinned_file *file)
{
	return &pin_of(file)->image;
}

const struct process_rights *pinned_file_rights(const struct pinned_file *file)
{
	return pin_of(file)->rights;
}

bool pinned_file_is_go(const struct pinned_file *file)
{
	return file && pin_of(file)->is_go;
}

bool pinned_file_is_in_the_way(struct pinned_file *file)
{
	struct pin *pin = pin_of(file);
	int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC_COARSE);

	if (now_ns < pin->next_check_ns)
		return false;
	if (image_is_in_the_way(&pin->image))
		return true;
	if (!pin->rights)
		pin->next_check_ns = now_ns + SYSTEM_FILE_CHECK_NS;
	return false;
}

bool pinned_file_shared(const struct pinned_file *file)
{
	return file->references > 1u + pin_of(file)->cached;
}
