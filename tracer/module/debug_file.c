/* The places where debug files are kept, as gdb knows them. */
#include "tracer/module/debug_file.h"

#include <lzma.h>
#include <zlib.h>

#include "base/deadline.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define MAX_MINI_BYTES (64 * MIB)

struct search {
	const struct debug_link_owner *owner;
	const struct symbol_options *options;
	const char *build_id; /* what the file must have, or NULL */
	uint32_t checksum; /* the CRC-32 that it must have if there is no build ID */
	struct debug_file found;
};

void debug_file_deinit(struct debug_file *file)
{
	elf_file_destroy(file->elf);
	free(file->path);
	*file = (struct debug_file){};
}

static bool matches(const struct search *search, const struct elf_file *candidate)
{
	GElf_Shdr header;

	/* A link may bear the binary's own name, and so lead back to it. */
	if (!elf_file_section(candidate, ".symtab", &header) &&
	    !elf_file_section(candidate, ".debug_info", &header) &&
	    !elf_file_section(candidate, ".debug_str", &header))
		return false;
	if (search->build_id)
		return string_equal(search->build_id, candidate->build_id);
	return crc32_z(0, candidate->bytes, candidate->size) == search->checksum;
}

/* Takes over the file. */
static bool try_file(struct search *search, struct debug_file file)
{
	if (file.elf && matches(search, file.elf))
		search->found = file;
	else
		debug_file_deinit(&file);
	return search->found.elf;
}

/* Takes over the path. */
static bool try_path(struct search *search, const char *found_by, char *path)
{
	return try_file(search, (struct debug_file){ elf_file_from_path(path), path, found_by });
}

/* The opening of a file that the workload named. */
struct named_file {
	struct process_rights rights;
	char *path;
	bool wants_image;
	struct image image;
	bool is_ours; /* it was opened, and the path leads to it for us too, not through FUSE */
};

static void open_named_file(void *context)
{
	struct named_file *file = context;
	struct stat status, ours;
	AUTO_CLOSE int fd = workload_file_open(&file->rights, -1, file->path, 0, &status);

	if (fd < 0)
		return;

	struct image_request request = { mount_kind_of_open_file(fd, &file->rights),
					 .whole = true };

	if (file->wants_image)
		file->image = image_take(TAKE_FD(fd), &status, &request);
	else
		file->is_ours = request.mount != MOUNT_FUSE && !stat(file->path, &ours) &&
				ours.st_dev == status.st_dev && ours.st_ino == status.st_ino;
}

static void named_file_destroy(void *context)
{
	struct named_file *file = context;

	image_deinit(&file->image);
	free(file->path);
	free(file);
}

/* Returns NULL if its file system does not answer. */
static struct named_file *named_file_open(const struct process_rights *rights, const char *path,
					  bool wants_image)
{
	struct named_file *file = NEW(struct named_file);

	*file = (struct named_file){ *rights, xstrdup(path), wants_image, IMAGE_EMPTY };
	return call_with_deadline(&(struct deadline_call){ open_named_file, named_file_destroy,
							   file, rights->pid }) ?
		       file :
		       NULL;
}

bool debug_file_is_safe_to_open(const struct debug_link_owner *owner, const char *path)
{
	struct stat status;

	if (!owner->rights)
		return !stat(path, &status) && S_ISREG(status.st_mode);

	struct named_file *file = named_file_open(owner->rights, path, false);
	bool is_ours = file && file->is_ours;

	if (file)
		named_file_destroy(file);
	return is_ours;
}

/* For a path that the owner's link has chosen. Takes it over. */
static bool try_link(struct search *search, char *path)
{
	const struct process_rights *rights = search->owner->rights;

	if (!rights)
		return try_path(search, "debuglink", path);

	struct debug_file found = { NULL, path, "debuglink", rights };
	struct named_file *file = named_file_open(rights, path, true);

	if (file) {
		found.elf = elf_file_from_own_image(TAKE(file->image, IMAGE_EMPTY));
		named_file_destroy(file);
	}
	return try_file(search, found);
}

/* `link` may be NULL, and `home` is the directory of the owner. No link leads out of `root`. */
static bool try_directory(struct search *search, const char *root, const char *home,
			  const char *link)
{
	const char *id = search->build_id;

	if (id &&
	    try_path(search, "build-id", xasprintf("%s/.build-id/%.2s/%s.debug", root, id, id + 2)))
		return true;
	if (!link)
		return false;
	return try_path(search, "debuglink", xasprintf("%s%s/%s", root, home, path_base(link))) ||
	       try_path(search, "debuglink", xasprintf("%s/%s", root, path_base(link)));
}

static struct debug_file search_everywhere(struct search *search, const char *path,
					   const char *link)
{
	const struct symbol_options *options = search->options;
	AUTO_FREE char *home = xmemdup(path, path_base(path) - path);

	for (size_t i = 0; i < options->debug_dir_count; i++)
		if (try_directory(search, options->debug_dirs[i], home, link))
			return search->found;
	if (link && (try_link(search, path_absolute(home, link) ?: xstrdup(link)) ||
		     try_link(search, xasprintf("%s.debug/%s", home, link))))
		return search->found;
	if (try_directory(search, SYSTEM_DEBUG_DIR, home, link))
		search->found.from_system = true;
	return search->found;
}

struct debug_file debug_file_find(const struct debug_link_owner *binary,
				  const struct symbol_options *options)
{
	struct search search = { binary, options, binary->elf->build_id };
	struct cursor section = elf_file_section_bytes(binary->elf, ".gnu_debuglink");
	const char *link = cursor_string(&section);

	cursor_take(&section, section.left - sizeof(uint32_t));
	search.checksum = cursor_read(&section, uint32_t);
	return search_everywhere(&search, binary->path, section.overrun ? NULL : link);
}

struct debug_file debug_file_find_shared(const struct debug_link_owner *owner,
					 const struct symbol_options *options)
{
	AUTO_FREE char *build_id = NULL;
	const char *link = elf_file_shared_link(owner->elf, &build_id);

	if (!link)
		return (struct debug_file){};

	/* A relative link starts where the file really is, not at its alias under .build-id. */
	AUTO_FREE char *real_path = owner->rights ? NULL : realpath(owner->path, NULL);
	struct search search = { owner, options, build_id };

	if (search_everywhere(&search, real_path ?: owner->path, link).elf || !options->debuginfod)
		return search.found;

	AUTO_PTR(download_release) struct download *download = download_start(build_id);

	return debug_file_from_download(download, build_id);
}

struct debug_file debug_file_from_download(struct download *download, const char *build_id)
{
	struct search search = { .build_id = build_id };

	if (download_wait(download, 0) && download_path(download))
		try_path(&search, "debuginfod", xstrdup(download_path(download)));
	return search.found;
}

struct elf_file *debug_file_unpack_mini(const struct elf_file *binary)
{
	struct cursor packed = elf_file_section_bytes(binary, ".gnu_debugdata");
	uint64_t decoder_limit = 128 * MIB;
	size_t read = 0, written = 0;

	if (!packed.left)
		return NULL;

	/* Only the pages that the decoder reaches take memory. */
	AUTO(image_deinit) struct image image = image_allocate(MAX_MINI_BYTES);

	if (!image.copy ||
	    lzma_stream_buffer_decode(&decoder_limit, 0, NULL, packed.at, &read, packed.left,
				      image.copy, &written, MAX_MINI_BYTES) != LZMA_OK)
		return NULL;
	return elf_file_from_own_image(TAKE(image, IMAGE_EMPTY));
}
