/* Choosing between a copy and an open file, and making the copy. */
#include "tracer/module/image.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#include "base/text.h"
#include "base/units.h"
#include "tracer/procfs/workload_file.h"

/* On a lasting mount an open file does no harm until it is deleted, so less is copied from there.
 */
#define MAX_LASTING_COPY_BYTES (8 * MIB)
#define MAX_LASTING_TOTAL_BYTES (32 * MIB)
/* But only if the disk has room for this many more files of its size. */
#define SPARE_FILES 64
#define MAX_COPY_BYTES (48 * MIB)
#define MAX_TOTAL_BYTES (96 * MIB)
/* A file or a section of this size is copied without a closer look. */
#define SMALL_BYTES (256 * KIB)
#define PIECE_BYTES (256 * KIB)

struct part {
	uint64_t offset, size;
	bool is_dwarf;
};

typedef VEC(struct part) part_vec;

static atomic_size_t total_copied_bytes;

int open_regular(const char *path, struct stat *status)
{
	if (stat(path, status) || !S_ISREG(status->st_mode))
		return -1;

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0 || fstat(fd, status) || !S_ISREG(status->st_mode))
		return -1;
	return TAKE_FD(fd);
}

struct image image_hold(int fd, const struct stat *status, enum mount_kind mount)
{
	return (struct image){ .fd = fd,
			       .size = status->st_size,
			       .modified = status->st_mtim,
			       .changed_s = status->st_ctim.tv_sec,
			       .mount = mount };
}

struct image image_allocate(size_t size)
{
	void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return copy == MAP_FAILED ? IMAGE_EMPTY :
				    (struct image){ .copy = copy, .fd = -1, .size = size };
}

/* Of the large sections of data, only those that may hold unwinding rules or Go's table. */
static bool is_needed(const GElf_Shdr *header, const char *name)
{
	bool is_data = header->sh_type == SHT_PROGBITS &&
		       (header->sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC;

	if (header->sh_type == SHT_NOBITS)
		return false;
	return !is_data || header->sh_size <= SMALL_BYTES || starts_with(name, ".eh_frame") ||
	       ends_with(name, ".gopclntab") || !strcmp(name, ".data.rel.ro");
}

/* Leaves the list empty if the file does not say where its sections are. */
static void list_needed_parts(int fd, part_vec *parts)
{
	Elf *elf = elf_version(EV_CURRENT) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	GElf_Ehdr file;
	GElf_Shdr header;

	if (gelf_getehdr(elf, &file) && elf_strptr(elf, file.e_shstrndx, 0)) {
		vec_push(parts, (struct part){ 0, sizeof(file) });
		vec_push(parts,
			 (struct part){ file.e_phoff, (uint64_t)file.e_phnum * file.e_phentsize });
		vec_push(parts,
			 (struct part){ file.e_shoff, (uint64_t)file.e_shnum * file.e_shentsize });
	}
	for (Elf_Scn *section = NULL; parts->count && (section = elf_nextscn(elf, section)) &&
				      gelf_getshdr(section, &header);) {
		const char *name = elf_strptr(elf, file.e_shstrndx, header.sh_name) ?: "";

		if (is_needed(&header, name))
			vec_push(parts, (struct part){ header.sh_offset, header.sh_size,
						       strstr(name, "debug_") });
	}
	elf_end(elf);
}

/* Cuts the parts to the size of the file, and returns their sum. */
static size_t measure(part_vec *parts, size_t file_size, bool with_dwarf)
{
	size_t sum = 0;

	vec_for_each(part, parts) {
		if (part->offset > file_size || (part->is_dwarf && !with_dwarf))
			part->size = 0;
		part->size = MIN(part->size, file_size - part->offset);
		sum += part->size;
	}
	return sum;
}

static bool may_stay_open(const struct image *held)
{
	struct statvfs disk;

	return held->mount == MOUNT_LASTING && !fstatvfs(held->fd, &disk) &&
	       (disk.f_flag & ST_RDONLY ||
		(uint64_t)disk.f_bavail * disk.f_frsize / SPARE_FILES > held->size);
}

static bool has_room(size_t bytes, const struct image *held)
{
	if (may_stay_open(held))
		return bytes <= MAX_LASTING_COPY_BYTES &&
		       total_copied_bytes + bytes <= MAX_LASTING_TOTAL_BYTES;
	return bytes <= MAX_COPY_BYTES && total_copied_bytes + bytes <= MAX_TOTAL_BYTES;
}

static bool copy_part(struct image *image, int fd, const struct part *part, pid_t while_running)
{
	for (uint64_t at = part->offset, end = at + part->size; at < end; at += PIECE_BYTES) {
		size_t size = MIN(PIECE_BYTES, end - at);

		if (pread(fd, image->copy + at, size, (off_t)at) != (ssize_t)size ||
		    (while_running && size == PIECE_BYTES && !process_has_memory(while_running)))
			return false;
	}
	return true;
}

struct image image_take(int fd, const struct stat *status, const struct image_request *request)
{
	AUTO(image_deinit) struct image held = image_hold(fd, status, request->mount);
	AUTO_VEC part_vec parts = {};

	if (!request->whole && held.size > SMALL_BYTES)
		list_needed_parts(fd, &parts);
	if (!parts.count)
		vec_push(&parts, (struct part){ 0, held.size });

	size_t bytes = measure(&parts, held.size, true);

	/* A file on FUSE is never held: each later read of it could hang the reader. */
	if (request->mount == MOUNT_FUSE && !has_room(bytes, &held))
		bytes = measure(&parts, held.size, false);

	AUTO(image_deinit)
	struct image copy = has_room(bytes, &held) ? image_allocate(held.size) : IMAGE_EMPTY;

	if (!copy.copy)
		return request->mount == MOUNT_FUSE ? IMAGE_EMPTY : TAKE(held, IMAGE_EMPTY);
	copy.changed_s = held.changed_s;
	total_copied_bytes += copy.copied_bytes = bytes;
	vec_for_each(part, &parts)
		if (!copy_part(&copy, fd, part, request->while_running))
			return IMAGE_EMPTY;
	return image_changed(&held) ? IMAGE_EMPTY : TAKE(copy, IMAGE_EMPTY);
}

void image_deinit(struct image *image)
{
	close_cleanup(&image->fd);
	if (image->copy)
		munmap(image->copy, image->size);
	total_copied_bytes -= image->copied_bytes;
	*image = IMAGE_EMPTY;
}

bool image_changed(const struct image *image)
{
	struct stat now;

	if (image->fd < 0)
		return false;
	/* Not the change time: that also moves when the file is deleted, which does no harm. */
	return fstat(image->fd, &now) || (size_t)now.st_size != image->size ||
	       now.st_mtim.tv_sec != image->modified.tv_sec ||
	       now.st_mtim.tv_nsec != image->modified.tv_nsec;
}

bool image_is_in_the_way(const struct image *image)
{
	struct stat now;

	return image->fd >= 0 &&
	       (image->mount != MOUNT_LASTING || fstat(image->fd, &now) || !now.st_nlink);
}

bool image_copies_are_many(void)
{
	return total_copied_bytes > MAX_LASTING_TOTAL_BYTES - MAX_LASTING_COPY_BYTES;
}
