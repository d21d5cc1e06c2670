/* Pinning mapped files, so that a build may delete or overwrite what it has just run. */
#include "tracer/module/file.h"

#include <elf.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/text.h"
#include "base/units.h"
#include "tracer/module/image.h"
#include "tracer/module/locate.h"

#define VDSO_PATH "[vdso]"

/* A copy survives overwriting, and keeps no file system busy. Larger files are held open. */
#define MAX_COPY_BYTES (8 * MIB)
#define MAX_TOTAL_COPY_BYTES (32 * MIB)
/* Past this many, the files that only the cache refers to are dropped. */
#define MAX_CACHED_FILES 128
#define SIGHTINGS 64

/* What a build does not overwrite or unmount, and so is not worth a copy. */
static const char *const system_prefixes[] = { "/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/" };

/* The names that the kernel gives to memory that is shared through a file in no directory. */
static const char *const memory_prefixes[] = { "//anon", "/memfd:", "/dev/zero", "/SYSV",
					       "/anon_hugepage" };

struct pin {
	struct pinned_file file;
	atomic_bool cached;
	uint64_t key;
	struct image image;
	char *path;
};

/* A file that was found to be the same from when it was mapped until it was looked at. */
struct sighting {
	uint64_t mapping_key, file_key;
	int64_t from_ns, until_ns;
};

struct file_pins {
	pthread_mutex_t lock;
	struct sighting sightings[SIGHTINGS];
	struct map by_key;
	size_t copied_bytes;
	size_t sweep_at;
};

static bool has_prefix(const char *path, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (starts_with(path, prefixes[i]))
			return true;
	return false;
}

static uint64_t key_of_facts(const char *path, const void *facts, size_t size)
{
	return XXH3_64bits_withSeed(path, strlen(path), XXH3_64bits(facts, size));
}

static uint64_t key_of(const char *path, const struct stat *status)
{
	const uint64_t facts[] = { status->st_dev,	    status->st_ino,
				   status->st_size,	    status->st_mtim.tv_sec,
				   status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
				   status->st_ctim.tv_nsec };

	return key_of_facts(path, facts, sizeof(facts));
}

#define PIN(file) ((struct pin *)(file))

static void pin_destroy(struct pinned_file *file)
{
	image_deinit(&PIN(file)->image);
	free(PIN(file)->path);
	free(file);
}

static struct pinned_file *pinned_file_create(const char *path, uint64_t key, struct image image)
{
	struct pin *pin = NEW(struct pin);

	*pin = (struct pin){ { 1, pin_destroy }, false, key, image, xstrdup(path) };
	return &pin->file;
}

struct pinned_file *pinned_file_missing(const struct mapped_file *mapping)
{
	const char *path = mapping->path ?: "";
	struct stat status = { .st_dev = mapping->device, .st_ino = mapping->inode };

	if ((path[0] != '/' && strcmp(path, VDSO_PATH)) ||
	    has_prefix(path, memory_prefixes, ARRAY_SIZE(memory_prefixes)))
		return NULL;
	return pinned_file_create(path, key_of(path, &status), IMAGE_EMPTY);
}

const char *pinned_file_path(const struct pinned_file *file)
{
	return PIN(file)->path;
}

uint64_t pinned_file_key(const struct pinned_file *file)
{
	return PIN(file)->key;
}

const struct image *pinned_file_image(const struct pinned_file *file)
{
	return &PIN(file)->image;
}

bool pinned_file_shared(const struct pinned_file *file)
{
	return file->references > 1u + PIN(file)->cached;
}

struct file_pins *file_pins_create(void)
{
	struct file_pins *pins = NEW(struct file_pins);

	pthread_mutex_init(&pins->lock, NULL);
	pins->sweep_at = MAX_CACHED_FILES;
	return pins;
}

void file_pins_destroy(struct file_pins *pins)
{
	map_for_each(slot, &pins->by_key) {
		struct pinned_file *file = slot->value.pointer;

		PIN(file)->cached = false;
		pinned_file_release(file);
	}
	map_deinit(&pins->by_key);
	pthread_mutex_destroy(&pins->lock);
	free(pins);
}

static void drop_unused(struct file_pins *pins)
{
	struct map kept = {};

	map_for_each(slot, &pins->by_key) {
		struct pinned_file *file = slot->value.pointer;

		if (file->references > 1) {
			map_at(&kept, slot->key)->pointer = file;
			continue;
		}
		if (PIN(file)->image.copy)
			pins->copied_bytes -= PIN(file)->image.size;
		pinned_file_release(file);
	}
	map_deinit(&pins->by_key);
	pins->by_key = kept;
	pins->sweep_at = kept.count + MAX_CACHED_FILES;
}

/* Returns the cache's own reference. */
static struct pinned_file *add(struct file_pins *pins, const char *path, uint64_t key,
			       struct image image)
{
	struct pinned_file *file = pinned_file_create(path, key, image);

	if (pins->by_key.count >= pins->sweep_at)
		drop_unused(pins);
	if (image.copy)
		pins->copied_bytes += image.size;
	PIN(file)->cached = true;
	map_at(&pins->by_key, key)->pointer = file;
	return file;
}

static bool should_copy(struct file_pins *pins, const char *path, size_t size)
{
	if (size > MAX_COPY_BYTES || has_prefix(path, system_prefixes, ARRAY_SIZE(system_prefixes)))
		return false;
	if (pins->copied_bytes + size > MAX_TOTAL_COPY_BYTES)
		drop_unused(pins);
	return pins->copied_bytes + size <= MAX_TOTAL_COPY_BYTES;
}

static bool is_elf(int fd)
{
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

static struct pinned_file *find_file(struct file_pins *pins, pid_t pid,
				     const struct mapped_file *mapping)
{
	struct pinned_file *file;
	struct stat status;

	if (locate_by_name(mapping, &status) &&
	    (file = map_get(&pins->by_key, key_of(mapping->path, &status))))
		return file;

	AUTO_CLOSE int fd = locate_and_open(pid, mapping, &status);

	if (fd < 0 || !is_elf(fd))
		return NULL;

	uint64_t key = key_of(mapping->path, &status);

	if ((file = map_get(&pins->by_key, key)))
		return file;

	struct image image = image_hold(TAKE_FD(fd), &status);

	if (should_copy(pins, mapping->path, image.size))
		image_detach(&image);
	return add(pins, mapping->path, key, image);
}

/* Nearly every exec maps the loader and libc, so mappings that are read together share one look. */
static struct pinned_file *find_file_once(struct file_pins *pins, pid_t pid,
					  const struct mapped_file *mapping)
{
	const uint64_t facts[] = { mapping->device, mapping->inode, mapping->inode_generation };
	uint64_t key = key_of_facts(mapping->path, facts, sizeof(facts));
	struct sighting *last = &pins->sightings[key % SIGHTINGS];
	struct pinned_file *file;

	if (last->mapping_key == key && last->from_ns && last->from_ns <= mapping->time_ns &&
	    mapping->time_ns <= last->until_ns && (file = map_get(&pins->by_key, last->file_key)))
		return file;

	int64_t now_ns = clock_now_ns();

	if ((file = find_file(pins, pid, mapping)))
		*last = (struct sighting){ key, PIN(file)->key, mapping->time_ns, now_ns };
	return file;
}

/* Every 64-bit process has the vdso that we have. A 32-bit one has another, below 4 GiB. */
static struct pinned_file *find_vdso(struct file_pins *pins, const struct mapped_file *mapping)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	uint64_t key = XXH3_64bits(VDSO_PATH, strlen(VDSO_PATH));

	if (!header || mapping->start <= UINT32_MAX)
		return NULL;

	struct pinned_file *file = map_get(&pins->by_key, key);
	size_t size = header->e_shoff + header->e_shnum * header->e_shentsize;

	if (file)
		return file;
	return add(pins, VDSO_PATH, key,
		   (struct image){ .copy = xmemdup(header, size), .fd = -1, .size = size });
}

struct pinned_file *file_pins_open(struct file_pins *pins, pid_t pid,
				   const struct mapped_file *mapping)
{
	struct pinned_file *file = NULL;

	pthread_mutex_lock(&pins->lock);
	if (string_equal(mapping->path, VDSO_PATH))
		file = find_vdso(pins, mapping);
	else if (mapping->path && mapping->path[0] == '/' && mapping->inode)
		file = find_file_once(pins, pid, mapping);
	pinned_file_retain(file);
	pthread_mutex_unlock(&pins->lock);
	return file;
}
