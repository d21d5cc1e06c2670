/* Judging each library as it is mapped, and remembering the programs that have passed. */
#include "tracer/capture/ptrace/program/vetting.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <xxhash.h>

#include "tracer/capture/ptrace/program/program.h"
#include "tracer/capture/ptrace/program/step_aside.h"
#include "tracer/capture/ptrace/tracee/errand.h"

/* How many calls are watched after the latest library. A search's failed calls do not count. */
#define CALLS_TO_WATCH 48
/* Enough for the loader to find and map a hundred libraries. */
#define MOST_CALLS_TO_WATCH 1500

/* What decides a program's libraries, besides the program. */
static const char *const loader_variables[] = { "LD_LIBRARY_PATH", "LD_PRELOAD" };

void vetting_begin(struct tracer *tracer, struct tracee *tracee, const struct file_facts *program,
		   const struct initial_stack *stack)
{
	uint64_t key = program->key;

	for (size_t i = 0; i < ARRAY_SIZE(loader_variables); i++) {
		const char *value = initial_stack_getenv(stack, loader_variables[i]) ?: "";

		key = XXH3_64bits_withSeed(value, strlen(value), key);
	}

	const union map_value *failed = map_find(&tracer->vetted, key);

	if (!failed || failed->number)
		tracee->vetting = (struct vetting){ key, CALLS_TO_WATCH };
}

void vetting_pass(struct tracer *tracer, struct tracee *tracee)
{
	struct vetting vetting = TAKE(tracee->vetting, (struct vetting){});

	if (!vetting.program_key)
		return;
	if (tracer->vetted.count > MAX_REMEMBERED)
		map_clear(&tracer->vetted);
	/* A process of the same program may have failed meanwhile, and that stands. */
	map_at(&tracer->vetted, vetting.program_key);
}

/* The program is watched at every later run too. */
static void fail(struct tracer *tracer, struct tracee *tracee)
{
	map_at(&tracer->vetted, TAKE(tracee->vetting, (struct vetting){}).program_key)->number = 1;
}

static void act_on(struct tracer *tracer, struct tracee *tracee, enum verdict verdict)
{
	if (verdict == PROGRAM_ORDINARY)
		return;
	fail(tracer, tracee);
	step_aside_here(tracer, tracee, verdict, false);
}

struct library_check {
	struct errand errand;
	struct proc_path path;
	struct file_facts file;
	enum verdict verdict;
};

static void examine_library(struct errand *errand)
{
	struct library_check *check = (struct library_check *)errand;

	check->verdict = program_examine(check->path.text, false);
}

static void conclude_library(struct tracer *tracer, struct tracee *tracee, struct errand *errand,
			     bool done)
{
	const struct library_check *check = (struct library_check *)errand;

	if (!done) {
		tracee->vetting = (struct vetting){};
		return;
	}
	program_remember(tracer, &check->file, check->verdict);
	act_on(tracer, tracee, check->verdict);
}

static void judge_library(struct tracer *tracer, struct tracee *tracee, int fd)
{
	static const struct errand_kind examination = { examine_library, conclude_library };
	struct library_check check = { .path = path_of_descriptor(tracee->tid, fd) };

	if (!file_facts_read(check.path.text, &check.file) || !S_ISREG(check.file.mode))
		return;
	tracee->vetting.calls_left = CALLS_TO_WATCH;
	if ((check.verdict = program_recall(tracer, &check.file)))
		act_on(tracer, tracee, check.verdict);
	else
		errand_start(tracer, tracee, &examination, xmemdup(&check, sizeof(check)));
}

void vetting_see_call(struct tracer *tracer, struct tracee *tracee)
{
	const struct system_call *call = &tracee->call;

	if (call->number == SYS_ptrace) {
		fail(tracer, tracee);
		step_aside_for_call(tracer, tracee);
	} else if (tracee->vetting.calls_left && call->number == SYS_mmap &&
		   call->arguments[2] & PROT_EXEC && !(call->arguments[3] & MAP_ANONYMOUS)) {
		judge_library(tracer, tracee, (int)call->arguments[4]);
	}
}

void vetting_see_result(struct tracer *tracer, struct tracee *tracee, bool failed)
{
	struct vetting *vetting = &tracee->vetting;

	if (!vetting->calls_left)
		return;
	vetting->calls_left -= !failed;
	if (!vetting->calls_left || ++vetting->calls_seen == MOST_CALLS_TO_WATCH)
		vetting_pass(tracer, tracee);
}
