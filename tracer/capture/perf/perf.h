/*
 * All perf events of a recording. Records of tasks have rings of their own, so that lost samples
 * never damage the tree. One thread may drain the stacks while another drains the tasks.
 */
#pragma once

#include "tracer/capture/perf/counting.h"
#include "tracer/capture/perf/forkers.h"
#include "tracer/capture/perf/stack_trim.h"

struct perf_request {
	const struct perf_kind *sampled; /* NULL for no samples */
	int hz;
	size_t stack_bytes;
	bool off_cpu;
	const struct perf_kind *const *counters;
	size_t counter_count;
	bool inherit_counts; /* see counting_can_inherit; otherwise call perf_count_newborn */
	bool on_exec; /* the thread that is watched has yet to exec the command */
	/* There is no other capture: count CPU time, and wake the reader for every task record. */
	bool alone;
	/*
	 * A BPF program that tells which tasks are the workload's, or NULL. With one, each CPU is
	 * watched instead of each thread, so a fork has no events to copy. The program then picks
	 * the samples, and the caller must pick the records of tasks.
	 */
	const int *filter_fd;
};

struct perf {
	struct perf_rights rights;
	size_t stack_bytes; /* less than was asked for if the rings are small */
	cpu_vec cpus;
	struct channel tasks, samples, waits;
	bool all_tasks, all_samples; /* the channel watches EVERY_THREAD */
	/* When a clock is sampled: its period, and what the samples so far number and weigh. */
	int64_t period_ns, sample_count, sampled_ns;
	bool swaps_events; /* the kernel would swap those that sample, so `forkers` is in use */
	struct forkers forkers;
	struct stack_trim trim;
	struct counting counting; /* of the threads given to perf_watch */
	struct counting newborn; /* of those given to perf_count_newborn */
	cpu_vec pmus; /* one "any CPU" for each kind of PMU */
};

/* Checks the events, and maps the largest rings that the user's limits allow. */
struct error *perf_create(const struct perf_request *request, struct perf_rights rights,
			  struct perf **out);
void perf_destroy(struct perf *perf);

/* Watches a thread and all that it starts from now on. One that is gone is no error. */
struct error *perf_watch(struct perf *perf, pid_t pid, pid_t tid);

/* perf_unwatch takes back every perf_watch since the mark. */
struct perf_mark {
	size_t tasks, samples, waits, counters;
};

struct perf_mark perf_mark(const struct perf *perf);
void perf_unwatch(struct perf *perf, struct perf_mark mark);

/*
 * Where counters cannot be inherited, each task gets its own before it runs, and they are read when
 * it ends. These two are for one thread, which may be any.
 */
bool perf_count_newborn(struct perf *perf, pid_t pid, pid_t tid);
void perf_count_ended(struct perf *perf, pid_t pid, pid_t tid, event_visitor *visit, void *context);

void perf_drain_stacks(struct perf *perf, event_visitor *visit, void *context);
void perf_drain_tasks(struct perf *perf, event_visitor *visit, void *context);

/* After the last drains: reports the totals that come in no record. */
void perf_finish(struct perf *perf, event_visitor *visit, void *context);
