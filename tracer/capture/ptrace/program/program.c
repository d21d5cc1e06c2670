/* Looking at a file's mode, libraries, symbols and constant strings. */
#include "tracer/capture/ptrace/program/program.h"

#include <fcntl.h>
#include <gelf.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

/* LeakSanitizer, alone or inside another sanitizer, stops the world with ptrace at exit. */
static const char *const sanitizer_libraries[] = {
	"libasan.",	    "liblsan.",		"libhwasan.",
	"libclang_rt.asan", "libclang_rt.lsan", "libclang_rt.hwasan",
};

struct telltale {
	const char *text;
	enum verdict verdict;
};

static const struct telltale telltale_symbols[] = {
	{ "ptrace", PROGRAM_USES_PTRACE },
	{ "syscall.ptrace", PROGRAM_USES_PTRACE }, /* Go */
	{ "syscall.ptrace1", PROGRAM_USES_PTRACE },
	{ "__asan_init", PROGRAM_MINDS_PTRACE },
	{ "__hwasan_init", PROGRAM_MINDS_PTRACE },
	{ "__lsan_init", PROGRAM_MINDS_PTRACE },
	{ "__lsan_do_leak_check", PROGRAM_MINDS_PTRACE },
};

static const char *const telltale_strings[] = {
	"TracerPid", /* doctest and Catch2 read it in procfs, and then trap at a failed check */
	"does not work under ptrace", /* LeakSanitizer, linked into a stripped program */
	"VALGRIND_LAUNCHER", /* Valgrind would hand the timer's signal to the program that it runs
			      */
};

#define LONGEST_STRING_BYTES 32
#define CHUNK_BYTES (128 * KIB)

bool names_sanitizer(const char *libraries)
{
	for (size_t i = 0; libraries && i < ARRAY_SIZE(sanitizer_libraries); i++)
		if (strstr(libraries, sanitizer_libraries[i]))
			return true;
	return false;
}

bool tracees_keep_privileges(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	return !syscall(SYS_capget, &header, sets) &&
	       sets[CAP_TO_INDEX(CAP_SYS_PTRACE)].effective & CAP_TO_MASK(CAP_SYS_PTRACE);
}

struct section {
	Elf *elf;
	Elf_Data *data; /* NULL if there is no such section */
	size_t strings;
};

static struct section find_section(Elf *elf, GElf_Word type)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == type)
			return (struct section){ elf, elf_getdata(section, NULL), header.sh_link };
	return (struct section){};
}

static bool needs_sanitizer(struct section dynamic)
{
	GElf_Dyn entry;

	for (int i = 0; dynamic.data && gelf_getdyn(dynamic.data, i, &entry); i++)
		if (entry.d_tag == DT_NEEDED &&
		    names_sanitizer(elf_strptr(dynamic.elf, dynamic.strings, entry.d_un.d_val)))
			return true;
	return false;
}

/* The C library defines ptrace without calling it, and a weak import needs nothing to be there. */
static bool is_used(const GElf_Sym *symbol, const struct telltale *telltale, bool is_static)
{
	if (symbol->st_shndx == SHN_UNDEF)
		return GELF_ST_BIND(symbol->st_info) != STB_WEAK;
	return is_static || telltale->verdict != PROGRAM_USES_PTRACE;
}

static enum verdict judge_symbols(struct section symbols, bool is_static)
{
	enum verdict verdict = PROGRAM_ORDINARY;
	GElf_Sym symbol;

	for (int i = 0; symbols.data && gelf_getsym(symbols.data, i, &symbol); i++) {
		const char *name = elf_strptr(symbols.elf, symbols.strings, symbol.st_name);

		for (size_t j = 0; name && j < ARRAY_SIZE(telltale_symbols); j++) {
			const struct telltale *telltale = &telltale_symbols[j];

			if (name[0] == telltale->text[0] && !strcmp(name, telltale->text) &&
			    is_used(&symbol, telltale, is_static))
				verdict = MAX(verdict, telltale->verdict);
		}
	}
	return verdict;
}

/* In overlapping chunks, since a compiler's constants can take tens of megabytes. */
static bool has_telltale_string(int fd, uint64_t offset, uint64_t size)
{
	AUTO_FREE char *chunk = xmalloc(CHUNK_BYTES);

	for (uint64_t done = 0; done < size; done += CHUNK_BYTES - LONGEST_STRING_BYTES) {
		ssize_t got = pread(fd, chunk, MIN(size - done, CHUNK_BYTES), offset + done);

		if (got <= 0)
			break;
		for (size_t i = 0; i < ARRAY_SIZE(telltale_strings); i++)
			if (memmem(chunk, got, telltale_strings[i], strlen(telltale_strings[i])))
				return true;
	}
	return false;
}

static bool has_telltale_constant(Elf *elf, int fd)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    string_equal(elf_strptr(elf, names, header.sh_name), ".rodata"))
			return has_telltale_string(fd, header.sh_offset, header.sh_size);
	return false;
}

DEFINE_AUTO_PTR(Elf, elf_end)

static enum verdict judge_contents(int fd)
{
	AUTO_PTR(elf_end) Elf *elf = elf_begin(fd, ELF_C_READ, NULL);

	if (!elf)
		return PROGRAM_ORDINARY;

	struct section imports = find_section(elf, SHT_DYNSYM);
	bool is_static = !imports.data || imports.data->d_size <= sizeof(Elf64_Sym);
	enum verdict verdict = judge_symbols(is_static ? find_section(elf, SHT_SYMTAB) : imports,
					     is_static);

	if (verdict == PROGRAM_ORDINARY &&
	    (needs_sanitizer(find_section(elf, SHT_DYNAMIC)) || has_telltale_constant(elf, fd)))
		return PROGRAM_MINDS_PTRACE;
	return verdict;
}

static bool is_privileged(const char *path)
{
	struct stat file;

	if (stat(path, &file))
		return false;
	/* Without S_IXGRP, the setgid bit means something else. */
	return file.st_mode & S_ISUID || (file.st_mode & S_ISGID && file.st_mode & S_IXGRP) ||
	       getxattr(path, "security.capability", NULL, 0) > 0;
}

enum verdict program_examine(const char *path, bool loses_privileges)
{
	if (loses_privileges && is_privileged(path))
		return PROGRAM_PRIVILEGED;

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return fd >= 0 ? judge_contents(fd) : PROGRAM_ORDINARY;
}

enum verdict program_recall(const struct tracer *tracer, const struct file_facts *file)
{
	const union map_value *verdict = map_find(&tracer->verdicts, file->key);

	return verdict ? (enum verdict)verdict->number : PROGRAM_UNJUDGED;
}

void program_remember(struct tracer *tracer, const struct file_facts *file, enum verdict verdict)
{
	if (tracer->verdicts.count > MAX_REMEMBERED)
		map_clear(&tracer->verdicts);
	map_at(&tracer->verdicts, file->key)->number = verdict;
}
