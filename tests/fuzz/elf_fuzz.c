/* An ELF file that a process has mapped: samples all over its code are unwound and named. */
#include <assert.h>
#include <sys/mman.h>

#include "tracer/symbol/symbolize.h"
#include "tracer/unwind/unwind.h"

#define LOAD_ADDRESS 0x10000000
#define STACK_ADDRESS 0x70000000
#define SAMPLES 48

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void map_as_file(struct address_space *space, const uint8_t *data, size_t size)
{
	AUTO_PTR(file_pins_destroy) struct file_pins *pins = file_pins_create();
	AUTO_CLOSE int fd = memfd_create("input", 0);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	struct stat status;

	if (write(fd, data, size) != (ssize_t)size || fstat(fd, &status))
		abort();

	struct mapped_file mapping = { LOAD_ADDRESS, size, 0, path, status.st_dev, status.st_ino };

	mapping.pinned = file_pins_open(pins, getpid(), &mapping);
	address_space_map(space, &mapping);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_PTR(address_space_destroy) struct address_space *space = address_space_create();
	AUTO_PTR(modules_destroy)
	struct modules *modules = modules_create(&(struct symbol_options){});
	AUTO(source_frames_deinit) source_frames named = {};
	AUTO(unwound_stack_deinit) struct unwound_stack unwound = {};
	uint64_t stack[SAMPLES];
	struct event_sample sample = { .has_registers = true,
				       .stack = stack,
				       .stack_size = sizeof(stack) };

	map_as_file(space, data, size);
	for (int i = 0; i < REGISTER_COUNT; i++)
		sample.registers.dwarf[i] = STACK_ADDRESS;
	/* Where the seeds have their code. */
	for (int i = 0; i < SAMPLES; i++)
		stack[i] = LOAD_ADDRESS + 0x600 + i * 0x11;
	for (int i = 0; i < SAMPLES; i++) {
		sample.registers.pc = stack[i];
		unwind(modules, space, &sample, NULL, &unwound);
		vec_for_each(frame, &unwound.frames) {
			symbolize(frame->module, frame->address, &named);
			assert(vec_last(&named).function);
		}
	}
	return 0;
}
