/* Loads and attaches the programs of the bpf capture, and drains their ring. */
#include "tracer/capture/bpf/capture.h"

#ifdef HAVE_BPF

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <libelf.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/text.h"
#include "tracer/capture/bpf/btf_excerpt.h"
#include "tracer/capture/bpf/decode.h"
#include "tracer/capture/bpf/members.h"
#include "tracer/capture/bpf/records.h"
#include "tracer/probe/origin/site_reader.h"
#include "tracer/procfs/procfs.h"

/* The least holds the longest argv, or the records of thousands of processes. */
#define MIN_RING_BYTES (8 * MIB)
#define MAX_RING_BYTES (32 * MIB)
#define RING_BYTES_PER_CPU (256 * KIB)

EMBED(bpf_programs, BPF_PROGRAMS_PATH);

struct bpf_capture {
	struct bpf_object *object;
	VEC(struct bpf_link *) links;
	struct ring_buffer *ring;
	struct shared *shared; /* this and the next are maps, in memory shared with the kernel */
	uint64_t *followed;
	struct members members;
	struct bpf_decoder decoder;
	uint64_t reported_lost, skipped;
	int64_t asked_ns; /* when `skipped` was last read */
};

/* `compat` is the number in the 32-bit ABI that the architecture also runs. A native -1 is none. */
static const struct {
	int native, compat;
	enum call_kind kind;
} watched_calls[] = {
/* clang-format off */
#if defined(__x86_64__)
	{ SYS_open, 5, CALL_OPEN },
	{ SYS_creat, 8, CALL_OPEN },
	{ SYS_openat, 295, CALL_OPEN },
	{ SYS_unlink, 10, CALL_UNLINK },
	{ SYS_unlinkat, 301, CALL_UNLINKAT },
	{ SYS_rename, 38, CALL_RENAME },
	{ SYS_renameat, 302, CALL_RENAMEAT },
	{ SYS_renameat2, 353, CALL_RENAMEAT },
	{ SYS_link, 9, CALL_LINK },
	{ SYS_linkat, 303, CALL_LINKAT },
	{ SYS_symlink, 83, CALL_SYMLINK },
	{ SYS_symlinkat, 304, CALL_SYMLINKAT },
	{ SYS_exit_group, 252, CALL_EXIT },
#elif defined(__aarch64__)
	{ -1, 5, CALL_OPEN },
	{ -1, 8, CALL_OPEN },
	{ SYS_openat, 322, CALL_OPEN },
	{ -1, 10, CALL_UNLINK },
	{ SYS_unlinkat, 328, CALL_UNLINKAT },
	{ -1, 38, CALL_RENAME },
	{ SYS_renameat, 329, CALL_RENAMEAT },
	{ SYS_renameat2, 382, CALL_RENAMEAT },
	{ -1, 9, CALL_LINK },
	{ SYS_linkat, 330, CALL_LINKAT },
	{ -1, 83, CALL_SYMLINK },
	{ SYS_symlinkat, 331, CALL_SYMLINKAT },
	{ SYS_exit_group, 248, CALL_EXIT },
#endif
	{ 437, 437, CALL_OPEN }, /* openat2, which older headers lack */
	{ SYS_exit, 1, CALL_EXIT },
	/* clang-format on */
};

static bool kernel_before(unsigned major, unsigned minor)
{
	struct utsname names;
	char *rest;

	uname(&names);

	unsigned long own_major = strtoul(names.release, &rest, 10);

	return own_major != major ? own_major < major : strtoul(rest + 1, NULL, 10) < minor;
}

static struct error *refusal(int errnum, const char *what)
{
	struct error *error = error_from_code(errnum, "cannot %s", what);

	if (errnum == EPERM || errnum == EACCES)
		return error_remedy(error, "run as root, or with CAP_BPF and CAP_PERFMON; "
					   "a container must also allow the bpf system call");
	if (kernel_before(5, 17))
		return error_remedy(error, "the bpf capture needs Linux 5.17 or later");
	return error_remedy(error, "use --capture ptrace on this kernel");
}

/* Loads the least of programs, so that a refusal comes before any slow work. */
static struct error *check_permission(void)
{
	static const struct bpf_insn return_zero[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	AUTO_CLOSE int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "", return_zero,
					  ARRAY_SIZE(return_zero), NULL);

	return fd < 0 ? refusal(errno, "load BPF programs") : NULL;
}

static uint32_t ring_bytes(void)
{
	int64_t wanted = sysconf(_SC_NPROCESSORS_ONLN) * RING_BYTES_PER_CPU, bytes = MIN_RING_BYTES;

	while (bytes < MIN(wanted, MAX_RING_BYTES))
		bytes *= 2;
	return bytes;
}

static struct bpf_map *find_map(const struct bpf_capture *capture, const char *name)
{
	return bpf_object__find_map_by_name(capture->object, name);
}

static struct bpf_program *find_program(const struct bpf_capture *capture, const char *name)
{
	return bpf_object__find_program_by_name(capture->object, name);
}

static void choose_programs(struct bpf_capture *capture, const struct bpf_config *config)
{
	bool late_exit_tracepoint = config->describe && kernel_before(6, 16);
	const struct {
		const char *name;
		bool wanted;
	} choices[] = {
		{ "calibrate", true },
		{ "fork_task", true },
		{ "wake_task", config->wakes },
		{ "file_call", config->files },
		{ "origin_at_fork", config->origins },
		{ "origin_at_wait", config->origins },
		{ "peak_at_call", late_exit_tracepoint },
		{ "peak_at_signal", late_exit_tracepoint },
	};
	struct bpf_program *program;

	bpf_object__for_each_program(program, capture->object)
	{
		bpf_program__set_autoload(program, config->describe);
	}
	for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
		bpf_program__set_autoload(find_program(capture, choices[i].name),
					  choices[i].wanted);
}

static struct error *load(struct bpf_capture *capture, const struct bpf_config *config)
{
	AUTO_CLOSE int types = memfd_create("kernel types", MFD_CLOEXEC);

	if (types < 0)
		return error_from_errno("cannot create a file in memory");

	AUTO_FREE char *types_path = xasprintf("/proc/self/fd/%d", types);
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "stackpulse",
		    .btf_custom_path = types_path);

	capture->object = bpf_object__open_mem(bpf_programs, bpf_programs_end - bpf_programs,
					       &options);
	if (!capture->object)
		return refusal(errno, "open the BPF programs");
	TRY(btf_excerpt_write(bpf_object__btf(capture->object), types));
	bpf_map__set_max_entries(find_map(capture, "ring"), ring_bytes());
	/* Allocating every entry ahead takes milliseconds, and only older kernels need that. */
	if (!kernel_before(6, 1))
		bpf_map__set_map_flags(find_map(capture, "exiting"), BPF_F_NO_PREALLOC);
	choose_programs(capture, config);
	return bpf_object__load(capture->object) ? refusal(errno, "load the BPF programs") : NULL;
}

static int decode_record(void *decoder, void *record, size_t size)
{
	bpf_decode(decoder, record, size);
	return 0;
}

static void *map_memory(const struct bpf_capture *capture, const char *name, size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
			    bpf_map__fd(find_map(capture, name)), 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static struct error *share_maps(struct bpf_capture *capture)
{
	struct bpf_map *ring = find_map(capture, "ring");

	capture->shared = map_memory(capture, ".bss", sizeof(struct shared));
	capture->followed = map_memory(capture, "followed", PID_LIMIT / 8);
	capture->members.followed_now = capture->followed;
	capture->ring = ring_buffer__new(bpf_map__fd(ring), decode_record, &capture->decoder, NULL);
	if (!capture->shared || !capture->followed || !capture->ring)
		return refusal(errno, "map the memory of the BPF programs");
	capture->shared->wake_bytes = bpf_map__max_entries(ring) / 8;
	for (size_t i = 0; i < SITE_SYMBOL_COUNT; i++)
		capture->shared->symbol_hashes[i] = elf_gnu_hash(site_symbol_names[i]);
	for (size_t i = 0; i < ARRAY_SIZE(watched_calls); i++) {
		if (watched_calls[i].native >= 0)
			capture->shared->calls[ABI_NATIVE][watched_calls[i].native] =
				watched_calls[i].kind;
		capture->shared->calls[ABI_COMPAT][watched_calls[i].compat] = watched_calls[i].kind;
	}
	return NULL;
}

static struct error *attach(struct bpf_capture *capture)
{
	struct bpf_program *calibrate = find_program(capture, "calibrate"), *program;
	LIBBPF_OPTS(bpf_test_run_opts, once);

	if (bpf_prog_test_run_opts(bpf_program__fd(calibrate), &once))
		return refusal(errno, "run a BPF program");
	bpf_object__for_each_program(program, capture->object)
	{
		if (program == calibrate || !bpf_program__autoload(program) ||
		    bpf_program__type(program) == BPF_PROG_TYPE_PERF_EVENT)
			continue;

		struct bpf_link *link = bpf_program__attach(program);

		if (!link)
			return error_context(refusal(errno, "attach a BPF program"), "%s",
					     bpf_program__section_name(program));
		vec_push(&capture->links, link);
	}
	return NULL;
}

/* The kernel skips a program that is already running on the CPU, in a task that was preempted. */
static uint64_t skipped_runs(const struct bpf_capture *capture)
{
	struct bpf_program *program;
	uint64_t skipped = 0;

	bpf_object__for_each_program(program, capture->object)
	{
		struct bpf_prog_info info = {};
		uint32_t size = sizeof(info);

		if (bpf_program__autoload(program) &&
		    bpf_program__type(program) != BPF_PROG_TYPE_PERF_EVENT &&
		    !bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size))
			skipped += info.recursion_misses;
	}
	return skipped;
}

static void report_losses(struct bpf_capture *capture)
{
	uint64_t lost = __atomic_load_n(&capture->shared->lost, __ATOMIC_RELAXED) +
			capture->skipped;
	struct event event = { .type = EVENT_LOST_TASKS, .lost = lost - capture->reported_lost };

	if (event.lost > 0)
		inbox_post_now(capture->decoder.inbox, &event);
	capture->reported_lost = lost;
}

DEFINE_AUTO_PTR(struct bpf_capture, bpf_capture_destroy)

static struct error *create(const struct bpf_config *config, struct bpf_capture **capture)
{
	AUTO_PTR(bpf_capture_destroy) struct bpf_capture *created = NEW(struct bpf_capture);

	created->decoder = (struct bpf_decoder){ config->inbox, procfs_clock_offset_ns(),
						 !config->describe, geteuid(), config->origins };
	TRY(load(created, config));
	TRY(share_maps(created));
	TRY(attach(created));
	*capture = TAKE_PTR(created);
	return NULL;
}

/* A kernel that refuses only the programs for origins is still worth using. */
struct error *bpf_capture_create(const struct bpf_config *config, struct bpf_capture **capture)
{
	if (!getenv("STACKPULSE_BPF_LOG"))
		libbpf_set_print(NULL);
	TRY(check_permission());

	AUTO_ERROR struct error *error = create(config, capture);
	struct bpf_config plain = *config;

	if (!error || !TAKE(plain.origins, false))
		return TAKE_PTR(error);
	TRY(create(&plain, capture));
	inbox_post_note(
		config->inbox, "origins",
		"most processes lack the line that started them (%s); --capture ptrace has it",
		error->message);
	return NULL;
}

void bpf_capture_destroy(struct bpf_capture *capture)
{
	if (!capture)
		return;
	vec_for_each(link, &capture->links)
		bpf_link__destroy(*link);
	vec_deinit(&capture->links);
	ring_buffer__free(capture->ring);
	if (capture->shared)
		munmap(capture->shared, sizeof(struct shared));
	if (capture->followed)
		munmap(capture->followed, PID_LIMIT / 8);
	bpf_object__close(capture->object);
	members_deinit(&capture->members);
	bpf_decoder_deinit(&capture->decoder);
	free(capture);
}

struct error *bpf_capture_follow(struct bpf_capture *capture, pid_t pid)
{
	if (pid <= 0 || pid >= PID_LIMIT)
		return error_from_code(ESRCH, "cannot follow process %d", pid);
	members_adopt(&capture->members, pid, clock_now_ns());
	__atomic_fetch_or(&capture->followed[pid / 64], UINT64_C(1) << pid % 64, __ATOMIC_SEQ_CST);
	return NULL;
}

void bpf_capture_await_exec(struct bpf_capture *capture, pid_t pid)
{
	capture->shared->unstarted_pid = pid;
}

int bpf_capture_sample_filter(const struct bpf_capture *capture)
{
	return bpf_program__fd(find_program(capture, "keep_sample"));
}

bool bpf_capture_admits(struct bpf_capture *capture, const struct event *event)
{
	return members_admit(&capture->members, event);
}

void bpf_capture_finish(struct bpf_capture *capture)
{
	capture->skipped = skipped_runs(capture);
	report_losses(capture);
}

int bpf_capture_fd(const struct bpf_capture *capture)
{
	return ring_buffer__epoll_fd(capture->ring);
}

bool bpf_capture_wake_on_next(struct bpf_capture *capture)
{
	__atomic_store_n(&capture->shared->wake_on_next, true, __ATOMIC_SEQ_CST);
	return ring_buffer__consume(capture->ring) <= 0;
}

bool bpf_capture_drain(struct bpf_capture *capture)
{
	int64_t now_ns = clock_now_ns();
	bool any = ring_buffer__consume(capture->ring) > 0;

	/* Asking takes a system call for each program. */
	if (now_ns - capture->asked_ns >= NS_PER_S) {
		capture->skipped = skipped_runs(capture);
		capture->asked_ns = now_ns;
	}
	report_losses(capture);
	return any;
}

#endif
