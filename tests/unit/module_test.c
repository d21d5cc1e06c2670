/* Address spaces, and files that change after they are mapped. */
#include "tests/unit/test.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/text.h"
#include "tracer/module/address_space.h"
#include "tracer/module/locate.h"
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

TEST(thousands_of_mappings_are_found_whatever_their_order)
{
	enum { PAGES = 16384 };
	AUTO_PTR(address_space_destroy) struct address_space *space = address_space_create();
	AUTO_FREE uint64_t *offsets = xcalloc(PAGES, sizeof(*offsets));
	uint64_t seed = 1;

	for (uint64_t round = 1; round <= 20000; round++) {
		uint64_t start = random_below(&seed, PAGES), version = address_space_version(space);
		uint64_t size = 1 +
				random_below(&seed, MIN(PAGES - start, round % 2000 ? 2 : 3000));

		address_space_map(space, &(struct mapped_file){ start, size, round * PAGES, "" });
		assert_int_not_equal(address_space_version(space), version);
		for (uint64_t page = 0; page < size; page++)
			offsets[start + page] = round * PAGES + page;
	}
	for (uint64_t page = 0; page < PAGES; page++) {
		const struct mapping *found = address_space_find(space, page);

		assert_int_equal(found ? found->file_offset + page - found->start : 0,
				 offsets[page]);
	}
}

/* Before Linux 6.12, perf names the upper file of an overlay, and stat the lower one. */
TEST(a_copied_up_file_is_taken_if_its_path_has_led_to_it_all_along)
{
	struct mapped_file mapping = { .device = 1,
				       .inode = 10,
				       .inode_generation = 7,
				       .time_ns = clock_now_ns() - NS_PER_S };
	struct candidate_file file = { { .st_dev = 2, .st_ino = 20 },
				       ON_OVERLAYFS,
				       .in_process_root = true };
	struct candidate_file elsewhere = file, on_disk = file, renamed = file, same_device = file;

	elsewhere.in_process_root = false;
	on_disk.file_system = ON_OTHER;
	renamed.status.st_ctim = timespec_from_ns(clock_read_ns(CLOCK_REALTIME));
	same_device.status.st_dev = mapping.device;
	assert_true(locate_is_mapped_file(&mapping, &file));
	assert_false(locate_is_mapped_file(&mapping, &elsewhere));
	assert_false(locate_is_mapped_file(&mapping, &on_disk));
	assert_false(locate_is_mapped_file(&mapping, &renamed));
	assert_false(locate_is_mapped_file(&mapping, &same_device));
	mapping.inode_generation = 0; /* as from procfs, where the file may be long deleted */
	assert_false(locate_is_mapped_file(&mapping, &file));
	file.is_alike_when_mapped = true;
	assert_true(locate_is_mapped_file(&mapping, &file));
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
	  cmocka_unit_test(thousands_of_mappings_are_found_whatever_their_order),
	  cmocka_unit_test(a_copied_up_file_is_taken_if_its_path_has_led_to_it_all_along),
	  cmocka_unit_test(another_file_under_the_same_name_is_refused),
	  cmocka_unit_test(a_file_rewritten_since_it_was_mapped_is_refused),
	  cmocka_unit_test(a_device_number_alone_rejects_nothing),
	  cmocka_unit_test(a_large_file_may_be_truncated_under_its_mapping),
	  cmocka_unit_test(files_that_nothing_maps_are_let_go))
