/* Opening ELF files, and surviving their truncation. */
#include "tracer/module/elf_file.h"

#include <elfutils/libdwelf.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#include "base/text.h"

#define MAX_BUILD_ID_BYTES 64

/* Reading a mapped file past its new end raises SIGBUS. The read goes on, and finds zeros. */
static void patch_truncated_page(int number, siginfo_t *info, void *context)
{
	uintptr_t page_size = getpagesize();
	void *page = (void *)((uintptr_t)info->si_addr & -page_size);
	int saved = errno;

	(void)context;
	if (info->si_code != BUS_ADRERR ||
	    mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		 -1, 0) == MAP_FAILED) {
		signal(number, SIG_DFL);
		raise(number);
	}
	errno = saved;
}

static void survive_truncation(void)
{
	struct sigaction action = { .sa_sigaction = patch_truncated_page, .sa_flags = SA_SIGINFO };
	sigset_t bus;

	sigemptyset(&bus);
	sigaddset(&bus, SIGBUS);
	sigaction(SIGBUS, &action, NULL);
	pthread_sigmask(SIG_UNBLOCK, &bus, NULL);
}

static char *build_id_to_hex(const void *bytes, size_t size)
{
	struct text hex = {};

	for (size_t i = 0; i < MIN(size, MAX_BUILD_ID_BYTES); i++)
		text_printf(&hex, "%02x", ((const unsigned char *)bytes)[i]);
	return text_take(&hex);
}

static void read_segments(struct elf_file *file)
{
	GElf_Phdr header;

	for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &header); i++)
		if (header.p_type == PT_LOAD && header.p_offset < file->size)
			vec_push(&file->segments,
				 (struct segment){
					 .file_offset = header.p_offset,
					 .elf_vaddr = header.p_vaddr,
					 .size = MIN(header.p_filesz, file->size - header.p_offset),
				 });
}

static void read_plts(struct elf_file *file)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	for (const char *name; (name = elf_file_next_section(file, &section, &header));) {
		/* Stubs that are never bound lazily may be half the usual size. */
		bool small = header.sh_entsize == 8 ||
			     (!header.sh_entsize && header.sh_addralign == 8);

		if (starts_with(name, ".plt") || !strcmp(name, ".iplt"))
			vec_push(&file->plts,
				 (struct plt){ header.sh_addr, header.sh_size, small ? 8 : 16 });
	}
}

static void save_section_headers(struct elf_file *file)
{
	struct cursor bytes = cursor_over(file->bytes, file->size);
	size_t count = 0;

	elf_getshdrnum(file->elf, &count);
	cursor_take(&bytes, file->header.e_shoff);

	size_t size = MIN(bytes.left, gelf_fsize(file->elf, ELF_T_SHDR, count, EV_CURRENT));

	if (size)
		file->first_section_headers = cursor_over(xmemdup(bytes.at, size), size);
}

struct elf_file *elf_file_from_image(const struct image *image)
{
	if (image->size < sizeof(Elf64_Ehdr) || image_changed(image))
		return NULL;

	AUTO_PTR(elf_file_destroy) struct elf_file *file = NEW(struct elf_file);
	const void *build_id;

	survive_truncation();
	file->own_image = IMAGE_EMPTY;
	file->size = image->size;
	if (image->copy) {
		file->bytes = image->copy;
	} else {
		void *bytes = mmap(NULL, image->size, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_NORESERVE, image->fd, 0);

		if (bytes == MAP_FAILED)
			return NULL;
		file->bytes = bytes;
		file->mapped = true;
	}
	elf_version(EV_CURRENT);
	file->elf = elf_memory((char *)file->bytes, file->size);
	if (!gelf_getehdr(file->elf, &file->header) || file->header.e_ident[EI_DATA] != ELFDATA2LSB)
		return NULL;
	if (!file->mapped)
		save_section_headers(file);
	read_segments(file);
	read_plts(file);

	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &build_id);

	if (size > 1)
		file->build_id = build_id_to_hex(build_id, size);
	return TAKE_PTR(file);
}

struct elf_file *elf_file_from_own_image(struct image image)
{
	struct elf_file *file = elf_file_from_image(&image);

	if (file)
		file->own_image = image;
	else
		image_deinit(&image);
	return file;
}

struct elf_file *elf_file_from_path(const char *path)
{
	struct stat status;
	int fd = open_regular(path, &status);

	return fd < 0 ? NULL : elf_file_from_own_image(image_hold(fd, &status, MOUNT_LASTING));
}

void elf_file_destroy(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	if (file->mapped)
		munmap(file->bytes, file->size);
	if (file->first_section_headers.left)
		memcpy(file->bytes + file->header.e_shoff, file->first_section_headers.at,
		       file->first_section_headers.left);
	free((void *)file->first_section_headers.at);
	image_deinit(&file->own_image);
	vec_deinit(&file->segments);
	vec_deinit(&file->plts);
	free(file->build_id);
	free(file);
}

const char *elf_file_next_section(const struct elf_file *file, Elf_Scn **section, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names) ||
	    !(*section = elf_nextscn(file->elf, *section)) || !gelf_getshdr(*section, header))
		return NULL;
	return elf_strptr(file->elf, names, header->sh_name) ?: "";
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	for (const char *found; (found = elf_file_next_section(file, &section, header));)
		if (header->sh_type != SHT_NOBITS && header->sh_size && !strcmp(found, name))
			return section;
	return NULL;
}

struct cursor elf_file_section_bytes(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;

	if (!elf_file_section(file, name, &header) || header.sh_offset > file->size ||
	    header.sh_size > file->size - header.sh_offset)
		return (struct cursor){};
	return cursor_over(file->bytes + header.sh_offset, header.sh_size);
}

struct cursor elf_file_bytes_at(const struct elf_file *file, uint64_t elf_vaddr)
{
	for (size_t i = 0; i < file->segments.count; i++) {
		const struct segment *segment = &file->segments.items[i];
		uint64_t offset = elf_vaddr - segment->elf_vaddr;

		if (offset < segment->size)
			return cursor_over(file->bytes + segment->file_offset + offset,
					   segment->size - offset);
	}
	return (struct cursor){};
}

struct cursor elf_file_bytes_between(const struct elf_file *file, uint64_t start, uint64_t end)
{
	struct cursor bytes = elf_file_bytes_at(file, start);

	if (!bytes.left || end - start > bytes.left)
		return (struct cursor){ .overrun = true };
	return cursor_over(bytes.at, end - start);
}

const struct plt *elf_file_plt(const struct elf_file *file, uint64_t elf_vaddr)
{
	for (size_t i = 0; i < file->plts.count; i++)
		if (elf_vaddr - file->plts.items[i].elf_vaddr < file->plts.items[i].size)
			return &file->plts.items[i];
	return NULL;
}

const char *elf_file_shared_link(const struct elf_file *file, char **build_id)
{
	struct cursor section = elf_file_section_bytes(file, ".gnu_debugaltlink");
	const char *link = cursor_string(&section);

	if (!link || section.left < 2)
		return NULL;
	*build_id = build_id_to_hex(section.at, section.left);
	return link;
}

uint64_t elf_file_pointer_at(const struct elf_file *file, uint64_t elf_vaddr)
{
	struct cursor bytes = elf_file_bytes_at(file, elf_vaddr);
	uint64_t stored = cursor_read(&bytes, uint64_t);

	for (struct cursor all = elf_file_section_bytes(file, ".rela.dyn"); !stored && all.left;) {
		Elf64_Rela relocation = cursor_read(&all, Elf64_Rela);

		if (relocation.r_offset == elf_vaddr && !ELF64_R_SYM(relocation.r_info))
			return relocation.r_addend;
	}
	return stored;
}
