/* Reading the CPUs from sysfs and the scheduler. */
#include "tracer/capture/perf/cpus.h"

#include <sched.h>

#include "base/text.h"

#define MAX_LIST_BYTES 65536

/* Other processors, big.LITTLE ones too, pick the PMU from the event's CPU by themselves. */
static const char *const hybrid_pmus[] = { "cpu_core", "cpu_atom", "cpu_lowpower" };

bool cpu_list_contains(const char *list, int number)
{
	for (char *end;; list = end + 1) {
		long first = strtol(list, &end, 10), last = first;

		if (end == list)
			return false;
		if (*end == '-')
			last = strtol(end + 1, &end, 10);
		if (first <= number && number <= last)
			return true;
		if (*end != ',')
			return false;
	}
}

static bool read_pmu_file(struct text *out, const char *pmu, const char *name)
{
	AUTO_FREE char *path = xasprintf("/sys/bus/event_source/devices/%s/%s", pmu, name);

	return text_read_file(out, path, MAX_LIST_BYTES);
}

static void assign_pmu(cpu_vec *cpus, const char *pmu)
{
	AUTO_TEXT struct text type = {};
	AUTO_TEXT struct text list = {};

	if (!read_pmu_file(&type, pmu, "type") || !read_pmu_file(&list, pmu, "cpus"))
		return;
	vec_for_each(cpu, cpus)
		if (cpu_list_contains(text_string(&list), cpu->number))
			cpu->pmu_type = strtoul(text_string(&type), NULL, 10);
}

typedef cpu_set_t cpu_mask[MAX_CPUS / CPU_SETSIZE];

/* Asks for every CPU for a moment, and sees which the cpuset grants. */
static void find_usable(cpu_mask usable)
{
	cpu_mask own = {};

	memset(usable, 0xff, sizeof(cpu_mask));
	if (sched_getaffinity(0, sizeof(own), own) ||
	    sched_setaffinity(0, sizeof(cpu_mask), usable)) {
		memcpy(usable, own, sizeof(own));
		return;
	}
	sched_getaffinity(0, sizeof(cpu_mask), usable);
	sched_setaffinity(0, sizeof(own), own);
}

/* lxcfs invents the list in sysfs: a container with CPUs 4 and 5 may be shown "0-1", or "0". */
void cpus_list(cpu_vec *cpus)
{
	AUTO_TEXT struct text list = {};
	cpu_mask usable;

	find_usable(usable);
	if (!text_read_file(&list, "/sys/devices/system/cpu/online", MAX_LIST_BYTES))
		text_printf(&list, "0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
	for (int number = 0; number < MAX_CPUS; number++) {
		struct cpu cpu = { number, .usable = CPU_ISSET_S(number, sizeof(usable), usable) };

		if (cpu.usable || cpu_list_contains(text_string(&list), number))
			vec_push(cpus, cpu);
	}
	for (size_t i = 0; i < ARRAY_SIZE(hybrid_pmus); i++)
		assign_pmu(cpus, hybrid_pmus[i]);
}
