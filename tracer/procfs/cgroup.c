/* Reading the files of the cpu and memory controllers. */
#include "tracer/procfs/cgroup.h"

#include "base/units.h"
#include "tracer/procfs/cgroup_path.h"
#include "tracer/procfs/procfs.h"

#define MAX_FILE_BYTES (64 * KIB)

/* cgroup v1 shows "no limit" as a number just below 2^63. */
#define SMALLEST_UNLIMITED_BYTES (INT64_C(1) << 62)

/* Where a number is. */
struct place {
	const char *file;
	const char *key; /* the word that opens its line, or NULL for a file of one line */
	int column; /* on that one line, from 0 */
};

static const struct version {
	struct place quota_us, period_us;
	struct place throttled; /* by the cgroup's own quota */
	struct place throttled_by_any; /* by any ancestor's too, since Linux 6.6 */
	int64_t throttled_unit_ns;
	struct place memory_limit;
	struct place inherited_memory_limit; /* of ancestors that no mount shows, too */
	struct place oom_kills;
} v1 = {
	.quota_us = { "cpu.cfs_quota_us" },
	.period_us = { "cpu.cfs_period_us" },
	.throttled = { "cpu.stat", "throttled_time" },
	.throttled_by_any = { "cpu.stat.local", "throttled_time" },
	.throttled_unit_ns = 1,
	.memory_limit = { "memory.limit_in_bytes" },
	.inherited_memory_limit = { "memory.stat", "hierarchical_memory_limit" },
	.oom_kills = { "memory.oom_control", "oom_kill" },
}, v2 = {
	.quota_us = { "cpu.max" },
	.period_us = { "cpu.max", .column = 1 },
	.throttled = { "cpu.stat", "throttled_usec" },
	.throttled_by_any = { "cpu.stat.local", "throttled_usec" },
	.throttled_unit_ns = NS_PER_US,
	.memory_limit = { "memory.max" },
	.oom_kills = { "memory.events", "oom_kill" },
};

struct controller {
	const struct version *version;
	string_vec directories; /* the process's cgroup, and then each ancestor that is visible */
};

struct cgroup {
	struct controller cpu, memory;
	i64_vec throttled_before_ns; /* what read_throttled gave at the start */
	int64_t oom_kills_before;
};

/* Returns UNKNOWN for a missing file or key, and for "max" and -1, which mean no limit. */
static int64_t read_number(const char *directory, struct place place)
{
	if (!place.file)
		return UNKNOWN;

	AUTO_FREE char *path = xasprintf("%s/%s", directory, place.file);
	AUTO_TEXT struct text file = {};

	if (!text_read_file(&file, path, MAX_FILE_BYTES))
		return UNKNOWN;

	const char *at = place.key ? procfs_value(file.items, place.key, ' ') : file.items;

	for (int i = 0; at && i < place.column; i++)
		at = strchr(at, ' ') ? strchr(at, ' ') + 1 : NULL;
	return at && *at >= '0' && *at <= '9' ? strtoll(at, NULL, 10) : UNKNOWN;
}

static struct controller find_controller(const char *name, pid_t pid, const char *memberships,
					 const char *mounts)
{
	struct cgroup_path found = cgroup_path_find(name, pid, memberships, mounts);
	AUTO_FREE char *directory = found.directory;
	struct controller controller = { found.v2 ? &v2 : &v1 };

	while (directory) {
		char *slash = strrchr(directory + found.mount_length, '/');

		vec_push(&controller.directories, xstrdup(directory));
		if (!slash)
			break;
		*slash = '\0';
	}
	return controller;
}

/* Lists each count of throttled time that concerns the process. They overlap. */
static void read_throttled(const struct controller *cpu, i64_vec *counts_ns)
{
	const struct version *version = cpu->version;

	vec_for_each(directory, &cpu->directories) {
		int64_t own = read_number(*directory, version->throttled);
		int64_t any = read_number(*directory, version->throttled_by_any);

		vec_push(counts_ns, known_or(own, 0) * version->throttled_unit_ns);
		vec_push(counts_ns, known_or(any, 0) * version->throttled_unit_ns);
	}
}

/* Under v2 a cgroup may lack the controller, and the nearest ancestor with it then counts. */
static int64_t read_oom_kills(const struct controller *memory)
{
	vec_for_each(directory, &memory->directories) {
		int64_t kills = read_number(*directory, memory->version->oom_kills);

		if (known(kills))
			return kills;
	}
	return UNKNOWN;
}

struct cgroup *cgroup_open_listed(pid_t pid, const char *memberships, const char *mounts)
{
	struct cgroup *cgroup = NEW(struct cgroup);

	cgroup->cpu = find_controller("cpu", pid, memberships, mounts);
	cgroup->memory = find_controller("memory", pid, memberships, mounts);
	read_throttled(&cgroup->cpu, &cgroup->throttled_before_ns);
	cgroup->oom_kills_before = read_oom_kills(&cgroup->memory);
	return cgroup;
}

struct cgroup *cgroup_open(pid_t pid)
{
	AUTO_TEXT struct text memberships = {}, mounts = {};

	procfs_read(&memberships, pid, "cgroup");
	procfs_read(&mounts, getpid(), "mountinfo");
	return cgroup_open_listed(pid, text_string(&memberships), text_string(&mounts));
}

void cgroup_close(struct cgroup *cgroup)
{
	string_vec_deinit(&cgroup->cpu.directories);
	string_vec_deinit(&cgroup->memory.directories);
	vec_deinit(&cgroup->throttled_before_ns);
	free(cgroup);
}

int64_t cgroup_oom_kills(const struct cgroup *cgroup)
{
	int64_t kills = read_oom_kills(&cgroup->memory), before = cgroup->oom_kills_before;

	return known(kills) && known(before) && kills >= before ? kills - before : UNKNOWN;
}

static double tightest_quota(const struct controller *cpu)
{
	double tightest = 0;

	vec_for_each(directory, &cpu->directories) {
		int64_t quota_us = read_number(*directory, cpu->version->quota_us);
		int64_t period_us = read_number(*directory, cpu->version->period_us);
		double cpus = quota_us > 0 && period_us > 0 ? (double)quota_us / (double)period_us :
							      0;

		if (cpus && (!tightest || cpus < tightest))
			tightest = cpus;
	}
	return tightest;
}

static int64_t throttled_since_open_ns(const struct cgroup *cgroup)
{
	AUTO_VEC i64_vec now_ns = {};
	int64_t longest_ns = 0;

	read_throttled(&cgroup->cpu, &now_ns);
	for (size_t i = 0; i < now_ns.count; i++)
		longest_ns = MAX(longest_ns,
				 now_ns.items[i] - cgroup->throttled_before_ns.items[i]);
	return longest_ns;
}

static int64_t tightest_memory_limit(const struct controller *memory)
{
	int64_t tightest = SMALLEST_UNLIMITED_BYTES;

	vec_for_each(directory, &memory->directories) {
		int64_t inherited = read_number(*directory,
						memory->version->inherited_memory_limit);
		int64_t own = read_number(*directory, memory->version->memory_limit);

		tightest = MIN(tightest, known_or(inherited, known_or(own, tightest)));
		if (known(inherited))
			break;
	}
	return tightest < SMALLEST_UNLIMITED_BYTES ? tightest : UNKNOWN;
}

struct cgroup_reading cgroup_read(const struct cgroup *cgroup)
{
	struct cgroup_reading reading = {
		.cpu_quota = tightest_quota(&cgroup->cpu),
		.throttled_ns = throttled_since_open_ns(cgroup),
		.memory_limit_bytes = tightest_memory_limit(&cgroup->memory),
		.oom_kills = cgroup_oom_kills(cgroup),
	};

	/* A quota on an ancestor that no mount shows can be told only by its effect. */
	if (!reading.cpu_quota && !reading.throttled_ns)
		reading.throttled_ns = UNKNOWN;
	return reading;
}
