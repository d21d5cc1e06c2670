/* The cache of pinned files, and when and on which thread a new one is opened. */
#include "tracer/module/file.h"

#include <elf.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>

#include "base/clock.h"
#include "base/deadline.h"
#include "base/map.h"
#include "tracer/module/locate.h"
#include "tracer/module/pin.h"

/* After this many new files, those that only the cache refers to are dropped. */
#define MAX_CACHED_FILES 128
#define MAX_NOT_ELF_FILES 1024
#define HEAD_BYTES 4096

/* What a build does not overwrite, and so is not worth a copy. Containers build in /usr/src. */
static const char *const system_prefixes[] = { "/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/" };
#define SOURCE_PREFIX "/usr/src/"

struct file_pins {
	atomic_uint references; /* a call that hangs, or is postponed, outlives the owner */
	pthread_mutex_t lock; /* never held during a call into a file system that may hang */
	struct map by_mapping; /* pin_key_of_mapping -> struct pin */
	struct map not_elf; /* a set of the same keys */
	size_t sweep_at;
};

/* The opening of one file, with all that it needs to go on after its caller has left. */
struct file_opening {
	struct file_pins *pins;
	pid_t pid;
	struct mapped_file mapping;
	enum mount_kind mount;
	bool may_postpone;
	bool must_postpone;
	struct pin *found;
};

struct file_pins *file_pins_create(void)
{
	struct file_pins *pins = NEW(struct file_pins);

	pins->references = 1;
	pthread_mutex_init(&pins->lock, NULL);
	pins->sweep_at = MAX_CACHED_FILES;
	return pins;
}

static void uncache(struct pin *pin)
{
	if (pin) {
		pin->cached = false;
		pinned_file_release(&pin->file);
	}
}

void file_pins_destroy(struct file_pins *pins)
{
	if (--pins->references)
		return;
	map_for_each(slot, &pins->by_mapping)
		uncache(slot->value.pointer);
	map_deinit(&pins->by_mapping);
	map_deinit(&pins->not_elf);
	pthread_mutex_destroy(&pins->lock);
	free(pins);
}

static void drop_unused(struct file_pins *pins, bool (*is_unwanted)(struct pin *pin))
{
	AUTO_VEC VEC(uint64_t) keys = {};

	map_for_each(slot, &pins->by_mapping) {
		struct pin *pin = slot->value.pointer;

		if (pin->file.references == 1 && (!is_unwanted || is_unwanted(pin)))
			vec_push(&keys, slot->key);
	}
	vec_for_each(key, &keys)
		uncache(map_remove(&pins->by_mapping, *key).pointer);
}

static bool is_unwanted(struct pin *pin)
{
	return pin->image.copy ? image_copies_are_many() : pinned_file_is_in_the_way(&pin->file);
}

void file_pins_tidy(struct file_pins *pins)
{
	pthread_mutex_lock(&pins->lock);
	drop_unused(pins, is_unwanted);
	pthread_mutex_unlock(&pins->lock);
}

static void add(struct file_pins *pins, const struct mapped_file *mapping, struct pin *pin)
{
	pthread_mutex_lock(&pins->lock);
	if (pins->by_mapping.count >= pins->sweep_at) {
		drop_unused(pins, NULL);
		pins->sweep_at = 2 * pins->by_mapping.count + MAX_CACHED_FILES;
	}
	pin->cached = true;
	pinned_file_retain(&pin->file);

	union map_value *entry = map_at(&pins->by_mapping, pin_key_of_mapping(mapping));

	uncache(TAKE(entry->pointer, pin));
	pthread_mutex_unlock(&pins->lock);
}

static void note_not_elf(struct file_pins *pins, const struct mapped_file *mapping)
{
	pthread_mutex_lock(&pins->lock);
	if (pins->not_elf.count == MAX_NOT_ELF_FILES)
		map_clear(&pins->not_elf);
	map_at(&pins->not_elf, pin_key_of_mapping(mapping));
	pthread_mutex_unlock(&pins->lock);
}

static bool is_known_not_elf(struct file_pins *pins, const struct mapped_file *mapping)
{
	pthread_mutex_lock(&pins->lock);

	bool found = map_find(&pins->not_elf, pin_key_of_mapping(mapping));

	pthread_mutex_unlock(&pins->lock);
	return found;
}

/*
 * Returns a reference to what was pinned for the last mapping like this one, or NULL. Nearly every
 * exec maps the loader and libc, so mappings that are read together share one look at the file.
 */
static struct pin *find_earlier(struct file_pins *pins, const struct mapped_file *mapping,
				bool *is_same)
{
	pthread_mutex_lock(&pins->lock);

	struct pin *pin = map_get(&pins->by_mapping, pin_key_of_mapping(mapping));

	*is_same = pin && pin->same_from_ns && pin->same_from_ns <= mapping->time_ns &&
		   mapping->time_ns <= pin->same_until_ns;
	if (pin)
		pinned_file_retain(&pin->file);
	pthread_mutex_unlock(&pins->lock);
	return pin;
}

static void note_same(struct file_pins *pins, struct pin *pin, int64_t from_ns, int64_t until_ns)
{
	pthread_mutex_lock(&pins->lock);
	pin->same_from_ns = from_ns;
	pin->same_until_ns = until_ns;
	pthread_mutex_unlock(&pins->lock);
}

/* Every 64-bit process has the vdso that we have. A 32-bit one has another, below 4 GiB. */
static struct pinned_file *find_vdso(struct file_pins *pins, const struct mapped_file *mapping)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	const struct mapped_file ours = { .path = VDSO_PATH };
	bool is_same;

	if (!header || mapping->start <= UINT32_MAX)
		return NULL;

	struct pin *pin = find_earlier(pins, &ours, &is_same);

	if (!pin) {
		pin = pin_create(VDSO_PATH, 0,
				 image_allocate(header->e_shoff +
						(size_t)header->e_shnum * header->e_shentsize));
		if (pin->image.copy)
			memcpy(pin->image.copy, header, pin->image.size);
		add(pins, &ours, pin);
	}
	return &pin->file;
}

static bool is_of_file(const struct mapped_file *mapping)
{
	return mapping->path && mapping->path[0] == '/' && mapping->inode;
}

/* The number of a file that is held open cannot pass to another. A copy's may have. */
static bool is_unchanged(const struct pin *pin, const struct mapped_file *mapping)
{
	struct stat status;

	if (pin->image.fd >= 0 ?
		    fstat(pin->image.fd, &status) :
		    mount_kind_of(mapping->path) == MOUNT_FUSE || stat(mapping->path, &status))
		return false;
	return pin_key_of_status(mapping->path, &status) == pin->key &&
	       !locate_was_rewritten(mapping, &status);
}

struct pinned_file *file_pins_find(struct file_pins *pins, const struct mapped_file *mapping)
{
	if (!is_of_file(mapping))
		return string_equal(mapping->path, VDSO_PATH) ? find_vdso(pins, mapping) : NULL;

	bool is_same;
	struct pin *pin = find_earlier(pins, mapping, &is_same);
	int64_t now_ns = clock_now_ns();

	if (!pin || is_same)
		return pin ? &pin->file : NULL;
	if (!is_unchanged(pin, mapping)) {
		pinned_file_release(&pin->file);
		return NULL;
	}
	note_same(pins, pin, mapping->time_ns, now_ns);
	return &pin->file;
}

static bool is_in_system_directory(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(system_prefixes); i++)
		if (starts_with(path, system_prefixes[i]))
			return !starts_with(path, SOURCE_PREFIX);
	return false;
}

/* Go's linker writes a note of this owner and type near the start of every program. */
static bool has_go_note(const char *head, size_t size)
{
	static const char note[] = "\4\0\0\0Go\0";

	return memmem(head, size, note, sizeof(note));
}

/* Takes over the descriptor. `rights` is NULL if the file was found by its name. */
static struct pin *pin_open_file(const struct file_opening *opening, int opened_fd,
				 const struct stat *status, const struct process_rights *rights)
{
	AUTO_CLOSE int fd = opened_fd;
	const struct mapped_file *mapping = &opening->mapping;
	uint64_t key = pin_key_of_status(mapping->path, status);
	bool is_same;
	struct pin *pin = find_earlier(opening->pins, mapping, &is_same);

	if (pin && pin->key == key)
		return pin;
	pinned_file_release(pin ? &pin->file : NULL);

	char head[HEAD_BYTES];
	ssize_t head_size = pread(fd, head, sizeof(head), 0);

	if (head_size < SELFMAG || memcmp(head, ELFMAG, SELFMAG)) {
		if (is_memory_path(mapping->path))
			note_not_elf(opening->pins, mapping);
		return NULL;
	}

	struct image_request request = {
		.mount = rights ? mount_kind_of_open_file(fd, rights) : opening->mount,
	};
	bool is_system = request.mount == MOUNT_LASTING && is_in_system_directory(mapping->path);

	if (request.mount == MOUNT_REMOVABLE && opening->may_postpone)
		request.while_running = opening->pid;

	struct image image = is_system ? image_hold(TAKE_FD(fd), status, request.mount) :
					 image_take(TAKE_FD(fd), status, &request);

	if (!image.size)
		return NULL;
	pin = pin_create(mapping->path, key, image);
	pin->is_go = has_go_note(head, head_size);
	if (!is_system || status->st_uid) {
		pin->rights = NEW(struct process_rights);
		*pin->rights = rights ? *rights : process_rights_read(opening->pid);
		/* The process sees this file where we do, and so its debug file too. */
		pin->rights->in_our_root |= !rights;
	}
	add(opening->pins, mapping, pin);
	return pin;
}

static void open_by_name(struct file_opening *opening)
{
	struct stat status;
	int fd = locate_by_name(&opening->mapping, &status);

	if (fd >= 0)
		opening->found = pin_open_file(opening, fd, &status, NULL);
}

/*
 * While a process runs, it keeps its files' mounts busy itself. Once it has ended an unmount may
 * follow at any moment, and most processes that are so short have no sample anyway.
 */
static bool should_postpone(const struct file_opening *opening)
{
	return opening->may_postpone && opening->mount != MOUNT_LASTING &&
	       !process_has_memory(opening->pid);
}

static void open_in_any_way(void *context)
{
	struct file_opening *opening = context;

	if (opening->mount != MOUNT_LASTING && !should_postpone(opening))
		open_by_name(opening);
	if (opening->found || (opening->must_postpone = should_postpone(opening)))
		return;

	struct process_rights rights = process_rights_read(opening->pid);
	struct stat status;
	int fd = locate_through_process(&rights, &opening->mapping, &status);

	if (fd >= 0)
		opening->found = pin_open_file(opening, fd, &status, &rights);
	else if (is_memory_path(opening->mapping.path))
		note_not_elf(opening->pins, &opening->mapping);
}

static void opening_destroy(struct file_opening *opening)
{
	pinned_file_release(opening->found ? &opening->found->file : NULL);
	file_pins_destroy(opening->pins);
	free((char *)opening->mapping.path);
	free(opening);
}

static void discard_opening(void *opening)
{
	opening_destroy(opening);
}

/* Takes over the opening. */
static struct pinned_file *open_file(struct file_opening *opening)
{
	int64_t now_ns = clock_now_ns();

	opening->mount = mount_kind_of(opening->mapping.path);
	if (opening->mount == MOUNT_LASTING)
		open_by_name(opening);
	if (!opening->found &&
	    !call_with_deadline(&(struct deadline_call){ open_in_any_way, discard_opening, opening,
							 opening->mapping.device }))
		return NULL;

	struct pin *pin = TAKE_PTR(opening->found);

	if (opening->must_postpone) {
		pin = pin_create(opening->mapping.path, pin_key_of_mapping(&opening->mapping),
				 IMAGE_EMPTY);
		opening->may_postpone = opening->must_postpone = false;
		pin->postponed = opening;
		pin->destroy_postponed = opening_destroy;
		return &pin->file;
	}
	if (pin)
		note_same(opening->pins, pin, opening->mapping.time_ns, now_ns);
	opening_destroy(opening);
	return pin ? &pin->file : NULL;
}

struct pinned_file *file_pins_open(struct file_pins *pins, pid_t pid,
				   const struct mapped_file *mapping)
{
	struct pinned_file *file = file_pins_find(pins, mapping);

	if (file || !is_of_file(mapping) || is_known_not_elf(pins, mapping))
		return file;

	struct file_opening *opening = NEW(struct file_opening);

	pins->references++;
	*opening = (struct file_opening){ pins, pid, *mapping, .may_postpone = true };
	opening->mapping.path = xstrdup(mapping->path);
	return open_file(opening);
}

struct pinned_file *pinned_file_resolve(struct pinned_file *file)
{
	struct pin *pin = pin_of(file);

	if (pin->postponed)
		pin->resolved = open_file(TAKE_PTR(pin->postponed));
	return pin->resolved ?: file;
}
