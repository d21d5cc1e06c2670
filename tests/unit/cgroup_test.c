/* Reading cgroups from made-up directories, laid out as each kind of container shows them. */
#include "tracer/procfs/cgroup.h"

#include <ftw.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/text.h"
#include "base/units.h"
#include "tests/unit/test.h"

#define PID 42

static char *top;

static int enter_new_directory(__attribute__((unused)) void **state)
{
	top = xasprintf("%s/cgroup-test-XXXXXX", scratch_directory());
	return !mkdtemp(top) || chdir(top);
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
			__attribute__((unused)) int kind, __attribute__((unused)) struct FTW *place)
{
	return remove(path);
}

static int remove_directory(__attribute__((unused)) void **state)
{
	AUTO_FREE char *path = top;

	return chdir("/") || nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *path, const char *contents)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		AUTO_FREE char *directory = xmemdup(path, slash - path);

		mkdir(directory, 0700);
	}

	AUTO_FCLOSE FILE *file = fopen(path, "we");

	assert_non_null(file);
	fputs(contents, file);
}

TEST(v2_takes_the_tightest_limits_of_the_ancestors_and_counts_from_the_start)
{
	put("c g/pod/cpu.max", "25000 50000\n");
	put("c g/pod/cpu.stat", "usage_usec 9\nnr_throttled 1\nthrottled_usec 1000\n");
	put("c g/pod/memory.max", "268435456\n");
	put("c g/pod/job/cpu.max", "200000 100000\n");
	put("c g/pod/job/memory.max", "max\n");
	put("c g/pod/job/memory.events", "oom 7\noom_kill 2\noom_group_kill 0\n");
	put("c g/pod/job/a:b/cgroup.procs", "4\n42\n");

	AUTO_PTR(cgroup_close)
	struct cgroup *cgroup = cgroup_open_listed(
		PID, "0::/pod/job/a:b\n", "9 1 0:9 / c\\040g rw shared:4 - cgroup2 cgroup2 rw\n");

	put("c g/pod/cpu.stat", "throttled_usec 3500\n");
	put("c g/pod/job/memory.events", "oom 9\noom_kill 5\n");

	struct cgroup_reading reading = cgroup_read(cgroup);

	assert_true(reading.cpu_quota == 0.5);
	assert_int_equal(reading.throttled_ns, 2500 * NS_PER_US);
	assert_int_equal(reading.memory_limit_bytes, 256 * MIB);
	assert_int_equal(reading.oom_kills, 3);
}

TEST(v1_is_read_where_only_the_container_is_mounted)
{
	put("set/cgroup.procs", "42\n");
	put("cpu/cgroup.procs", "42\n");
	put("cpu/cpu.cfs_quota_us", "150000\n");
	put("cpu/cpu.cfs_period_us", "100000\n");
	put("memory/cgroup.procs", "42\n");
	put("memory/memory.limit_in_bytes", "9223372036854771712\n");
	put("memory/memory.stat", "rss 5\nhierarchical_memory_limit 1048576\n");
	put("memory/memory.oom_control", "oom_kill_disable 1\nunder_oom 0\noom_kill 0\n");

	AUTO_PTR(cgroup_close)
	struct cgroup *cgroup =
		cgroup_open_listed(PID, "3:cpuset:/d/x\n2:cpu,cpuacct:/d/x\n1:memory:/d/x\n0::/\n",
				   "7 1 0:7 /d/x set ro - cgroup cgroup rw,cpuset\n"
				   "8 1 0:8 /d/x cpu ro - cgroup cgroup rw,cpu,cpuacct\n"
				   "9 1 0:9 /d/x memory ro - cgroup cgroup rw,memory\n");
	struct cgroup_reading reading = cgroup_read(cgroup);

	assert_true(reading.cpu_quota == 1.5);
	assert_int_equal(reading.throttled_ns, 0);
	assert_int_equal(reading.memory_limit_bytes, MIB);
	assert_int_equal(reading.oom_kills, 0);
}

TEST(a_namespace_is_found_in_a_mount_from_outside_it)
{
	put("cg/a/other/job/cgroup.procs", "420\n");
	put("cg/a/other/cpu.max", "10000 100000\n");
	put("cg/b/ours/job/cgroup.procs", "42\n");
	put("cg/b/cpu.max", "300000 100000\n");
	put("inner/job/cgroup.procs", "42\n");

	AUTO_PTR(cgroup_close)
	struct cgroup *cgroup = cgroup_open_listed(PID, "0::/job\n",
						   "8 1 0:9 /../.. cg rw - cgroup2 none rw\n"
						   "9 1 0:9 / inner rw - cgroup2 none rw\n");

	assert_true(cgroup_read(cgroup).cpu_quota == 3);
}

TEST(a_hidden_quota_shows_by_its_throttling)
{
	put("cg/cgroup.procs", "42\n");
	put("cg/cpu.max", "max 100000\n");
	put("cg/cpu.stat.local", "throttled_usec 5\n");

	AUTO_PTR(cgroup_close)
	struct cgroup *cgroup = cgroup_open_listed(PID, "0::/\n",
						   "9 1 0:9 / cg rw - cgroup2 none rw\n");

	assert_false(known(cgroup_read(cgroup).throttled_ns));
	put("cg/cpu.stat.local", "throttled_usec 12\n");
	assert_true(cgroup_read(cgroup).cpu_quota == 0);
	assert_int_equal(cgroup_read(cgroup).throttled_ns, 7 * NS_PER_US);
}

TEST(nothing_is_known_without_a_mount)
{
	AUTO_PTR(cgroup_close)
	struct cgroup *cgroup = cgroup_open_listed(PID, "0::/job\nnonsense",
						   "9 1 - \n1 1 0:1 / / rw - ext4 a rw");
	struct cgroup_reading reading = cgroup_read(cgroup);

	assert_true(reading.cpu_quota == 0);
	assert_false(known(reading.memory_limit_bytes) || known(reading.oom_kills));
}

#define IN_DIRECTORY(test) \
	cmocka_unit_test_setup_teardown(test, enter_new_directory, remove_directory)

RUN_TESTS(IN_DIRECTORY(v2_takes_the_tightest_limits_of_the_ancestors_and_counts_from_the_start),
	  IN_DIRECTORY(v1_is_read_where_only_the_container_is_mounted),
	  IN_DIRECTORY(a_namespace_is_found_in_a_mount_from_outside_it),
	  IN_DIRECTORY(a_hidden_quota_shows_by_its_throttling),
	  IN_DIRECTORY(nothing_is_known_without_a_mount))
