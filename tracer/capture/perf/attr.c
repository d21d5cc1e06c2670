/* Filling in perf_event_attr, and explaining why the kernel refuses one. */
#include "tracer/capture/perf/attr.h"

#include <sched.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "tracer/procfs/procfs.h"

#define FORMAT_LOST (1u << 4) /* PERF_FORMAT_LOST, which older headers lack */
#define PMU_TYPE_SHIFT 32 /* likewise PERF_PMU_TYPE_SHIFT */

static struct perf_event_attr base_attr(uint32_t type, uint64_t config, struct perf_rights rights)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.sample_type = RECORD_ID_FIELDS,
		.sample_id_all = 1,
		.read_format = rights.lost_totals ? FORMAT_LOST : 0,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.exclude_hv = 1,
		/* Without the second, a sampling event is refused although it has the first. */
		.exclude_kernel = !rights.kernel,
		.exclude_callchain_kernel = !rights.kernel,
	};
}

static struct perf_event_attr dummy_attr(struct perf_rights rights)
{
	return base_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, rights);
}

struct perf_event_attr perf_attr_idle(void)
{
	struct perf_event_attr attr = dummy_attr((struct perf_rights){});

	attr.disabled = 1;
	return attr;
}

struct perf_event_attr perf_attr_ring(size_t wakeup_bytes)
{
	struct perf_event_attr attr = perf_attr_idle();

	attr.watermark = 1;
	attr.wakeup_watermark = wakeup_bytes;
	return attr;
}

struct perf_event_attr perf_attr_tasks(struct perf_rights rights)
{
	struct perf_event_attr attr = dummy_attr(rights);

	attr.inherit = attr.task = attr.comm = attr.comm_exec = attr.mmap = attr.mmap2 = 1;
	return attr;
}

static struct perf_event_attr stack_attr(const struct perf_kind *kind, struct perf_rights rights,
					 size_t stack_bytes)
{
	struct perf_event_attr attr = base_attr(kind->type, kind->config, rights);

	attr.inherit = 1;
	attr.sample_type = RECORD_SAMPLE_FIELDS;
	attr.sample_regs_user = PERF_REGISTER_MASK;
	attr.sample_stack_user = stack_bytes;
	return attr;
}

struct perf_event_attr perf_attr_samples(const struct perf_kind *kind, struct perf_rights rights,
					 int hz, size_t stack_bytes)
{
	struct perf_event_attr attr = stack_attr(kind, rights, stack_bytes);

	attr.freq = 1;
	attr.sample_freq = hz;
	/* We never use this field, but events with it are not swapped: see forkers.h. */
	if (rights.inherited_reads)
		attr.sample_type |= PERF_SAMPLE_READ;
	return attr;
}

struct perf_event_attr perf_attr_waits(struct perf_rights rights, size_t stack_bytes)
{
	struct perf_event_attr attr = stack_attr(perf_kind_named("context-switches"), rights,
						 stack_bytes);

	attr.sample_period = 1;
	attr.context_switch = 1;
	return attr;
}

struct perf_event_attr perf_attr_counter(const struct perf_kind *kind, struct perf_rights rights)
{
	struct perf_event_attr attr = base_attr(kind->type, kind->config, rights);

	attr.inherit = attr.inherit_stat = 1;
	attr.read_format = RECORD_COUNT_FORMAT;
	return attr;
}

struct perf_event_attr perf_attr_for_every_thread(struct perf_event_attr attr)
{
	attr.inherit = attr.enable_on_exec = 0;
	attr.disabled = 1;
	attr.sample_type &= ~(uint64_t)PERF_SAMPLE_READ;
	/* An idle CPU has no tick to reset its count of samples, and would soon be throttled. */
	attr.exclude_idle = attr.type == PERF_TYPE_SOFTWARE;
	return attr;
}

struct record_format perf_attr_format(const struct perf_event_attr *attr)
{
	struct record_format format = { .clock_offset_ns = procfs_clock_offset_ns() };

	if (attr->sample_type & PERF_SAMPLE_READ)
		format.read_words = 1 + __builtin_popcountll(attr->read_format);
	return format;
}

int perf_attr_open(struct perf_event_attr attr, pid_t tid, const struct cpu *cpu)
{
	if (attr.type == PERF_TYPE_HARDWARE)
		attr.config |= (uint64_t)cpu->pmu_type << PMU_TYPE_SHIFT;
	return (int)syscall(SYS_perf_event_open, &attr, tid, cpu->number, -1, PERF_FLAG_FD_CLOEXEC);
}

/* The machine's first event on a thread waits for every CPU, for 10 ms or more. Others do not. */
static bool can_open(struct perf_event_attr attr, struct perf_rights rights, const struct cpu *cpu)
{
	attr.disabled = 1;

	AUTO_CLOSE int fd = perf_attr_open(attr, rights.every_thread ? EVERY_THREAD : 0, cpu);

	return fd >= 0;
}

static struct error *explain_denial(struct error *error)
{
	int64_t paranoid = procfs_setting("kernel/perf_event_paranoid");

	if (error->errnum == EMFILE || error->errnum == ENFILE)
		return error_remedy(error, "raise ulimit -n");
	if (!known(paranoid))
		return error_remedy(error, "use a kernel built with CONFIG_PERF_EVENTS");
	if (paranoid > 2 && error->errnum == EACCES)
		return error_remedy(error, "run 'sudo sysctl kernel.perf_event_paranoid=2'");
	return error_remedy(error, "allow perf_event_open in the container's seccomp profile, "
				   "as --cap-add PERFMON does");
}

struct error *perf_rights_find(struct perf_rights *rights)
{
	const struct cpu cpu = { .number = sched_getcpu() };
	const struct perf_rights none = {};
	struct perf_event_attr reading =
		perf_attr_samples(perf_kind_named("cpu-clock"),
				  (struct perf_rights){ .inherited_reads = true }, 1, 0);

	*rights = (struct perf_rights){ .every_thread = true };
	rights->every_thread = can_open(dummy_attr(none), *rights, &cpu);
	if (!can_open(dummy_attr(none), *rights, &cpu))
		return explain_denial(error_from_errno("perf_event_open"));
	rights->kernel = can_open(dummy_attr((struct perf_rights){ .kernel = true }), *rights,
				  &cpu);
	rights->lost_totals = can_open(dummy_attr((struct perf_rights){ .lost_totals = true }),
				       *rights, &cpu);
	rights->inherited_reads = can_open(reading, *rights, &cpu);
	return NULL;
}

bool perf_cpu_exists(struct perf_rights rights, const struct cpu *cpu)
{
	return can_open(dummy_attr(rights), rights, cpu) || (errno != EINVAL && errno != ENODEV);
}

int perf_allowed_hz(int hz)
{
	return (int)MIN(hz, known_or(procfs_setting("kernel/perf_event_max_sample_rate"), hz));
}

struct error *perf_kind_try(const struct perf_kind *kind, struct perf_rights rights, int hz,
			    const struct cpu *cpu)
{
	int max_hz = perf_allowed_hz(hz);

	if (kind->kernel_only && !rights.kernel)
		return error_remedy(
			error_new("only a privileged user may watch %s", kind->name),
			"run as root, or run 'sudo sysctl kernel.perf_event_paranoid=1'");
	if (hz > max_hz)
		return error_remedy(error_new("the kernel samples at no more than %d Hz", max_hz),
				    "lower -F, or raise kernel.perf_event_max_sample_rate");
	if (can_open(hz ? perf_attr_samples(kind, rights, hz, MAX_STACK_BYTES) :
			  perf_attr_counter(kind, rights),
		     rights, cpu))
		return NULL;
	if (errno != ENOENT && errno != EOPNOTSUPP && errno != ENODEV)
		return error_from_errno("cannot open the event %s", kind->name);
	return error_remedy(error_new("this machine cannot %s %s", hz ? "sample" : "count",
				      kind->name),
			    "virtual machines often have no hardware counters; "
			    "software ones such as page-faults and task-clock work everywhere");
}
