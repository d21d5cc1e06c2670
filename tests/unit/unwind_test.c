/* Real processes, unwound both ways: from a copy by our rules, and live by libunwind. */
#include "tests/unit/test.h"

#include <alloca.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <libunwind-ptrace.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "tracer/module/eh_frame.h"
#include "tracer/procfs/procfs.h"
#include "tracer/symbol/symbolize.h"
#include "tracer/unwind/cfi.h"
#include "tracer/unwind/unwind.h"

#define NOINLINE __attribute__((noinline))

/* For aarch64, clang 14 describes no prologue or epilogue. */
#if defined(__aarch64__) && defined(__clang__)
#define STEPS_WITH_WRONG_CFI 16
#else
#define STEPS_WITH_WRONG_CFI 0
#endif

struct subject {
	pid_t pid;
	struct file_pins *pins;
	struct address_space *space;
	struct modules *modules;
	unw_addr_space_t oracle;
	void *oracle_context;
	struct event_sample sample;
	struct unwound_stack unwound;
	/* The same samples, unwound with the outer frames of the one before. */
	struct last_stack last;
	struct unwound_stack inner;
	unwound_frames joined; /* from the outermost inwards */
	size_t shared_total;
	char stack[MAX_STACK_BYTES];
};

static void add_mapping(void *context, const struct mapped_file *mapping)
{
	struct subject *subject = context;
	struct mapped_file pinned = *mapping;

	pinned.pinned = file_pins_open(subject->pins, subject->pid, mapping);
	address_space_map(subject->space, &pinned);
}

/* Returns the signal that stopped it, or 0 if it has exited. */
static int wait_for_stop(pid_t pid)
{
	int status;

	assert_int_equal(waitpid(pid, &status, 0), pid);
	return WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
}

/* Runs `body` in a traced child, up to its first stop. */
static struct subject *subject_create(void (*body)(void))
{
	pid_t pid = fork();

	if (!pid) {
		if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			body();
		_exit(0);
	}
	assert_true(wait_for_stop(pid));
	ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_EXITKILL);

	struct subject *subject = NEW(struct subject);

	subject->pid = pid;
	subject->pins = file_pins_create();
	subject->space = address_space_create();
	subject->modules = modules_create(&(struct symbol_options){});
	subject->oracle = unw_create_addr_space(&_UPT_accessors, 0);
	subject->oracle_context = _UPT_create(pid);
	unw_set_caching_policy(subject->oracle, UNW_CACHE_GLOBAL);
	assert_true(procfs_each_mapping(pid, add_mapping, subject));
	return subject;
}

static void subject_destroy(struct subject *subject)
{
	kill(subject->pid, SIGKILL);
	waitpid(subject->pid, NULL, 0);
	_UPT_destroy(subject->oracle_context);
	unw_destroy_addr_space(subject->oracle);
	unwound_stack_deinit(&subject->unwound);
	unwound_stack_deinit(&subject->inner);
	last_stack_deinit(&subject->last);
	vec_deinit(&subject->joined);
	modules_destroy(subject->modules);
	address_space_destroy(subject->space);
	file_pins_destroy(subject->pins);
	free(subject);
}

static void take_sample(struct subject *subject)
{
	struct event_sample *sample = &subject->sample;

	assert_true(registers_from_ptrace(subject->pid, &sample->registers, &sample->compat));

	struct iovec to = { subject->stack, sizeof(subject->stack) };
	struct iovec from = { (void *)registers_sp(&sample->registers), sizeof(subject->stack) };
	ssize_t size = process_vm_readv(subject->pid, &to, 1, &from, 1, 0);

	sample->has_registers = true;
	sample->stack = subject->stack;
	sample->stack_size = MAX(size, 0);
	sample->stack_full = size == sizeof(subject->stack);
}

/* Also checks that reusing the last stack changes nothing. */
static enum unwind_end unwind_sample(struct subject *subject)
{
	const unwound_frames *whole = &subject->unwound.frames, *inner = &subject->inner.frames;
	enum unwind_end end = unwind(subject->modules, subject->space, &subject->sample, NULL,
				     &subject->unwound);

	assert_int_equal(unwind(subject->modules, subject->space, &subject->sample, &subject->last,
				&subject->inner),
			 end);
	subject->joined.count = subject->last.shared;
	subject->shared_total += subject->last.shared;
	for (size_t i = inner->count; i--;)
		vec_push(&subject->joined, inner->items[i]);
	assert_int_equal(subject->joined.count, whole->count);
	for (size_t i = 0; i < whole->count; i++)
		assert_int_equal(subject->joined.items[whole->count - 1 - i].address,
				 whole->items[i].address);
	return end;
}

/* A module is loaded at a multiple of the page size, so the low bits of an address stay. */
static bool is_same_place(const struct subject *subject, const struct unwound_frame *frame,
			  uint64_t address)
{
	const struct mapping *mapping = address_space_find(subject->space, address);

	return mapping && !strcmp(module_path(frame->module), pinned_file_path(mapping->file)) &&
	       (address - frame->address) % 4096 <= 1;
}

static void print_frames(const struct subject *subject)
{
	for (size_t i = 0; i < subject->unwound.frames.count; i++) {
		const struct unwound_frame *frame = &subject->unwound.frames.items[i];

		print_message("# %zu: %s 0x%" PRIx64 "\n", i, module_path(frame->module),
			      frame->address);
	}
}

/* Past code without CFI it only guesses, and it believes the wrong CFI of aarch64's loader. */
static bool misleads_libunwind(const struct unwound_frame *frame)
{
	struct eh_frame_entry entry;

	return !eh_frame_find(module_eh_frame(frame->module), frame->address, &entry) ||
	       strstr(module_path(frame->module), "/ld-linux-aarch64");
}

static void assert_libunwind_agrees(struct subject *subject)
{
	unw_cursor_t cursor;
	unw_word_t address;

	assert_int_equal(unw_init_remote(&cursor, subject->oracle, subject->oracle_context), 0);
	vec_for_each(frame, &subject->unwound.frames) {
		unw_get_reg(&cursor, UNW_REG_IP, &address);
		if (!is_same_place(subject, frame, address)) {
			print_frames(subject);
			fail_msg("libunwind has 0x%" PRIx64 " as frame %td", address,
				 frame - subject->unwound.frames.items);
		}
		if (misleads_libunwind(frame))
			break;
		unw_step(&cursor);
	}
}

static bool is_in(const struct unwound_frame *frame, const char *function)
{
	AUTO(source_frames_deinit) source_frames named = {};

	symbolize(frame->module, frame->address, &named);
	return !strcmp(vec_last(&named).function, function);
}

static bool stack_holds(const struct subject *subject, const char *function)
{
	for (size_t i = 0; i < subject->unwound.frames.count; i++)
		if (is_in(&subject->unwound.frames.items[i], function))
			return true;
	return false;
}

static NOINLINE int compare_with_a_variable_frame(const void *a, const void *b)
{
	volatile char *scratch = alloca(*(const char *)a);

	*scratch = *(const char *)a;
	return *scratch - *(const char *)b;
}

static NOINLINE void handle_signal(int number)
{
	char letters[] = "cab";

	qsort(letters, number == SIGUSR1 ? 3 : 0, 1, compare_with_a_variable_frame);
}

/* Goes through the PLT, the loader's lazy binding, a signal handler and a callback. */
static NOINLINE void take_every_kind_of_frame(void)
{
	/* On aarch64, libunwind cannot step from a call that ends a function. */
	void (*volatile leave)(int) = _exit;

	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handle_signal }, NULL);
	raise(SIGSTOP);
	kill(getpid(), SIGUSR1);
	leave(getpgrp() < 0);
	abort();
}

static void need_whole_stacks(void)
{
#ifndef __GLIBC__
	print_message("needs a C library with unwind tables\n");
	skip();
#endif
}

TEST(every_instruction_unwinds_as_by_libunwind)
{
	need_whole_stacks();

	struct subject *subject = subject_create(take_every_kind_of_frame);
	int steps = 0, broken = 0, in_callback = 0, in_stubs = 0;

	for (int signal = SIGTRAP; signal; signal = wait_for_stop(subject->pid), steps++) {
		take_sample(subject);
		if (unwind_sample(subject) == UNWIND_COMPLETE &&
		    stack_holds(subject, "take_every_kind_of_frame")) {
			assert_libunwind_agrees(subject);
		} else if (++broken > STEPS_WITH_WRONG_CFI) {
			print_frames(subject);
			fail_msg("the stack is not whole at step %d", steps);
		}
		in_callback += is_in(subject->unwound.frames.items,
				     "compare_with_a_variable_frame");
		in_stubs += is_in(subject->unwound.frames.items, "getpgrp@plt");
		ptrace(PTRACE_SINGLESTEP, subject->pid, NULL, signal == SIGTRAP ? 0 : signal);
	}
	assert_true(steps > 100 && in_callback > 10 && in_stubs > 0);
	assert_true(subject->shared_total > (size_t)steps);
	subject_destroy(subject);
}

/* Executes the C++ compiler proper, on the standard library's heaviest header. */
static void compile(void)
{
	FILE *driver = popen("c++ -print-prog-name=cc1plus; c++ -print-multiarch", "r");
	char program[4096], target[64];

	if (driver && fscanf(driver, "%4095s %63s", program, target) == 2 && !pclose(driver))
		execl(program, program, "-quiet", "-imultiarch", target, "-D_GNU_SOURCE",
		      "-include", "bits/stdc++.h", "/dev/null", "-o", "/dev/null", NULL);
}

static void compile_with_signals_blocked(void)
{
	sigset_t children;

	/* Or the driver's exit would be the first stop. */
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, NULL);
	compile();
}

static bool run_for_a_moment(const struct subject *subject)
{
	ptrace(PTRACE_CONT, subject->pid, NULL, 0);
	usleep(1000);
	kill(subject->pid, SIGSTOP);
	return wait_for_stop(subject->pid);
}

TEST(a_real_compiler_unwinds_as_by_libunwind)
{
	struct subject *subject = subject_create(compile_with_signals_blocked);
	int samples = 0, complete = 0;

	for (; samples < 300 && run_for_a_moment(subject); samples++) {
		take_sample(subject);
		if (unwind_sample(subject) != UNWIND_COMPLETE) {
			/* It may have mapped more code since. */
			procfs_each_mapping(subject->pid, add_mapping, subject);
			if (unwind_sample(subject) != UNWIND_COMPLETE)
				continue;
		}
		assert_libunwind_agrees(subject);
		complete++;
	}
	assert_true(samples > 10);
	assert_true(complete >= samples * 0.95);
	subject_destroy(subject);
}

TEST(a_short_copy_gives_the_first_frames_and_says_so)
{
	need_whole_stacks();

	struct subject *subject = subject_create(take_every_kind_of_frame);

	take_sample(subject);
	assert_int_equal(unwind_sample(subject), UNWIND_COMPLETE);

	size_t count = subject->unwound.frames.count, last_count = 1;
	AUTO_FREE struct unwound_frame *whole = xmemdup(
		subject->unwound.frames.items, count * vec_item_size(&subject->unwound.frames));

	for (size_t size = 0; last_count < count; size += 4) {
		AUTO_FREE void *exact = xmemdup(subject->stack, size);

		subject->sample.stack = exact;
		subject->sample.stack_size = size;

		enum unwind_end end = unwind_sample(subject);

		assert_in_range(subject->unwound.frames.count, last_count, count);
		last_count = subject->unwound.frames.count;
		assert_int_equal(end, last_count == count ? UNWIND_COMPLETE : UNWIND_TRUNCATED);
		for (size_t i = 0; i < last_count; i++)
			assert_int_equal(subject->unwound.frames.items[i].address,
					 whole[i].address);
	}
	subject_destroy(subject);
}

TEST(a_corrupt_stack_ends_the_walk_and_keeps_the_leaf)
{
	struct subject *subject = subject_create(take_every_kind_of_frame);
	uint64_t seed = 1, *words = (uint64_t *)subject->stack;

	take_sample(subject);
	unwind_sample(subject);

	struct unwound_frame leaf = subject->unwound.frames.items[0];
	size_t count = MIN(subject->sample.stack_size / sizeof(*words), 512);

	for (int round = 0; round < 2000; round++) {
		take_sample(subject);
		for (int i = 0; i < 50; i++)
			words[random_below(&seed, count)] = words[random_below(&seed, count)] +
							    random_below(&seed, 3) * 8;
		assert_int_not_equal(unwind_sample(subject), UNWIND_NO_STACK);
		assert_in_range(subject->unwound.frames.count, 1, subject->sample.stack_size);
		assert_int_equal(subject->unwound.frames.items[0].address, leaf.address);
	}
	subject_destroy(subject);
}

TEST(the_c_library_has_the_rules_that_libdw_reads)
{
	Dl_info library;

	need_whole_stacks();
	assert_true(dladdr(dlsym(RTLD_NEXT, "getpgrp"), &library));

	AUTO_PTR(elf_file_destroy) struct elf_file *file = elf_file_from_path(library.dli_fname);
	struct eh_frame *eh_frame = eh_frame_create(file);
	int covered = 0, plain = 0;
	GElf_Shdr text;

	assert_non_null(elf_file_section(file, ".text", &text));
	for (uint64_t at = text.sh_addr; at < text.sh_addr + text.sh_size; at += 23) {
		struct eh_frame_entry entry;
		struct rule ours;

		if (!eh_frame_find(eh_frame, at, &entry))
			continue;
		covered++;
		if (!cfi_read_plain_rule(file, &entry, at, &ours))
			continue;

		AUTO_FREE Dwarf_Frame *row = eh_frame_row(eh_frame, at);
		struct rule theirs = cfi_rule_from_row(row);

		assert_memory_equal(&ours, &theirs, sizeof(ours));
		plain++;
	}
	assert_true(plain > covered * 0.95);
	eh_frame_destroy(eh_frame);
}

RUN_TESTS(cmocka_unit_test(the_c_library_has_the_rules_that_libdw_reads),
	  cmocka_unit_test(every_instruction_unwinds_as_by_libunwind),
	  cmocka_unit_test(a_real_compiler_unwinds_as_by_libunwind),
	  cmocka_unit_test(a_short_copy_gives_the_first_frames_and_says_so),
	  cmocka_unit_test(a_corrupt_stack_ends_the_walk_and_keeps_the_leaf))
