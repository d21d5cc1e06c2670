/* Address spaces, and files that change after they are mapped. */
#include "tests/unit/test.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/text.h"
#include "tracer/module/address_space.h"
#include "tracer/symbol/symbolize.h"

TEST(mappings_overlay_each_other_as_in_a_page_table)
{
	enum { PAGES = 64 };
	AUTO_PTR(address_space_destroy) struct address_space *space = address_space_create();
	uint64_t seed = 1, offsets[PAGES] = {};

	for (uint64_t round = 1; round < 500; round++) {
		AUTO_PTR(address_space_destroy)
		struct address_space *parent = address_space_copy(space);
		uint64_t start = random_below(&seed, PAGES);
		uint64_t size = random_below(&seed, MIN(PAGES - start, 12) + 1);

		address_space_map(space, &(struct mapped_file){ start, size, round * PAGES, "/a" });
		for (uint64_t page = 0; page < PAGES; page++) {
			const struct mapping *old = address_space_find(parent, page);
			const struct mapping *new = address_space_find(space, page);

			assert_int_equal(old ? old->file_offset + page - old->start : 0,
					 offsets[page]);
			if (page - start < size)
				offsets[page] = round * PAGES + page - start;
			assert_int_equal(new ? new->file_offset + page - new->start : 0,
					 offsets[page]);
		}
	}
}

/* A copy of the shell. With a size, it is padded and has no sections, so all of it is needed. */
struct scratch {
	char path[32];
	int fd;
	struct mapped_file mapping;
};

static void scratch_init(struct scratch *scratch, off_t size)
{
	AUTO_TEXT struct text program = {};
	struct stat status;

	strcpy(scratch->path, "/tmp/stackpulse-test-XXXXXX");
	scratch->fd = mkstemp(scratch->path);
	assert_true(text_read_file(&program, "/bin/sh", SIZE_MAX));
	if (size)
		((Elf64_Ehdr *)program.items)->e_shstrndx = SHN_UNDEF;
	assert_int_equal(write(scratch->fd, program.items, program.count), program.count);
	assert_false(size && ftruncate(scratch->fd, size));
	assert_false(fstat(scratch->fd, &status));
	scratch->mapping = (struct mapped_file){ .path = scratch->path,
						 .device = status.st_dev,
						 .inode = status.st_ino,
						 .time_ns = clock_now_ns() };
}

static void scratch_deinit(struct scratch *scratch)
{
	unlink(scratch->path);
	close(scratch->fd);
}

TEST(another_file_under_the_same_name_is_refused)
{
	AUTO_PTR(file_pins_destroy) struct file_pins *pins = file_pins_create();
	AUTO(scratch_deinit) struct scratch scratch;

	scratch_init(&scratch, 0);
	scratch.mapping.inode++;
	assert_null(file_pins_open(pins, getpid(), &scratch.mapping));
}

TEST(a_file_rewritten_since_it_was_mapped_is_refused)
{
	AUTO_PTR(file_pins_destroy) struct file_pins *pins = file_pins_create();
	AUTO(scratch_deinit) struct scratch scratch;

	scratch_init(&scratch, 0);
	usleep(30000); /* for the coarse clock of file times */
	assert_int_equal(write(scratch.fd, "x", 1), 1);
	assert_null(file_pins_open(pins, getpid(), &scratch.mapping));
}

TEST(a_device_number_alone_rejects_nothing)
{
	AUTO_PTR(file_pins_destroy) struct file_pins *pins = file_pins_create();
	AUTO(scratch_deinit) struct scratch scratch;

	scratch_init(&scratch, 0);
	scratch.mapping.device++;

	struct pinned_file *file = file_pins_open(pins, getpid(), &scratch.mapping);

	assert_non_null(file);
	pinned_file_release(file);
}

TEST(a_large_file_may_be_truncated_under_its_mapping)
{
	AUTO_PTR(file_pins_destroy) struct file_pins *pins = file_pins_create();
	AUTO_PTR(modules_destroy)
	struct modules *modules = modules_create(&(struct symbol_options){});
	AUTO(source_frames_deinit) source_frames frames = {};
	AUTO(scratch_deinit) struct scratch scratch;

	scratch_init(&scratch, 100 * MIB);

	struct pinned_file *file = file_pins_open(pins, getpid(), &scratch.mapping);
	struct module *module = modules_get(modules, file);

	assert_true(module_readable(module));
	assert_false(ftruncate(scratch.fd, 0));
	assert_int_equal(module->elf->bytes[0], 0);
	usleep(30000);
	assert_false(module_readable(module));
	symbolize(module, 0x5000, &frames);
	assert_true(ends_with(frames.items[0].function, "+0x5000"));
	pinned_file_release(file);
}

static int open_descriptors(void)
{
	int count = 0;

	for (int fd = 0; fd < 1024; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

TEST(files_that_nothing_maps_are_let_go)
{
	AUTO_PTR(file_pins_destroy) struct file_pins *pins = file_pins_create();
	AUTO_PTR(modules_destroy)
	struct modules *modules = modules_create(&(struct symbol_options){});

	for (int i = 0; i < 600; i++) {
		AUTO(scratch_deinit) struct scratch scratch;

		scratch_init(&scratch, 9 * MIB);

		struct pinned_file *file = file_pins_open(pins, getpid(), &scratch.mapping);

		assert_true(module_readable(modules_get(modules, file)));
		pinned_file_release(file);
		modules_trim(modules);
		file_pins_tidy(pins);
	}
	assert_in_range(open_descriptors(), 0, 256);
}

RUN_TESTS(cmocka_unit_test(mappings_overlay_each_other_as_in_a_page_table),
	  cmocka_unit_test(another_file_under_the_same_name_is_refused),
	  cmocka_unit_test(a_file_rewritten_since_it_was_mapped_is_refused),
	  cmocka_unit_test(a_device_number_alone_rejects_nothing),
	  cmocka_unit_test(a_large_file_may_be_truncated_under_its_mapping),
	  cmocka_unit_test(files_that_nothing_maps_are_let_go))
