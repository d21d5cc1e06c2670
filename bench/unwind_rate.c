/*
 * How many samples one core unwinds, names and stores in a second of CPU time.
 *
 * It samples the C++ compiler on two files of googletest, keeps the samples in memory, and then
 * puts each through the recorder's path once. Those of the first file pay for loading the compiler
 * and for the first sight of its code, as at the start of a build. The second file's give the rate.
 */
#include <spawn.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/program.h"
#include "tracer/capture/perf/perf.h"
#include "tracer/record/resolver.h"

#define SOURCES "/usr/src/googletest/"
#define SAMPLE_HZ 3999

struct compilation {
	struct file_pins *pins;
	struct map spaces; /* by pid; mappings never overlap, so their order does not matter */
	VEC(struct event *) samples;
};

static struct address_space *space_of(struct compilation *compilation, pid_t pid)
{
	union map_value *space = map_at(&compilation->spaces, pid);

	return space->pointer ?: (space->pointer = address_space_create());
}

static void keep(void *context, struct event *event)
{
	struct compilation *compilation = context;

	if (event->type == EVENT_SAMPLE)
		vec_push(&compilation->samples, event_copy(event));
	if (event->type == EVENT_MAP) {
		event->map.pinned = file_pins_open(compilation->pins, event->pid, &event->map);
		address_space_map(space_of(compilation, event->pid), &event->map);
	}
}

static struct error *sample_compiler(struct perf *perf, char *source,
				     struct compilation *compilation)
{
	char *argv[] = { "/usr/bin/g++",
			 "-O2",
			 "-S",
			 "-o/dev/null",
			 "-I" SOURCES "googletest",
			 "-I" SOURCES "googletest/include",
			 "-I" SOURCES "googlemock/include",
			 source,
			 NULL };
	int status, errnum;
	pid_t pid;

	if ((errnum = posix_spawn(&pid, argv[0], NULL, NULL, argv, (char *[]){ NULL })))
		return error_from_code(errnum, "cannot run %s", argv[0]);
	while (!waitpid(pid, &status, WNOHANG)) {
		usleep(5000);
		perf_drain_tasks(perf, keep, compilation);
		perf_drain_stacks(perf, keep, compilation);
	}
	return status ? error_new("cannot compile %s", source) : NULL;
}

static struct error *store(struct compilation *compilation, struct resolver *resolver,
			   struct writer *writer, double *rate)
{
	int64_t start_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
	size_t count = compilation->samples.count, complete = 0;

	vec_for_each(item, &compilation->samples) {
		const struct event *event = *item;
		struct resolved_stack stack =
			resolver_stack(resolver, space_of(compilation, event->pid), 0, event);
		struct sample_row row = {
			1, 1, 1, stack.stack_id, event->time_ns, event->sample.weight, stack.end
		};

		writer_add_sample(writer, &row, 1, stack.leaf_frame_id);
		complete += stack.end == STACK_COMPLETE;
	}
	TRY(writer_commit(writer));

	double seconds = (double)(clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns) / NS_PER_S;

	printf("%zu samples, %zu of them complete, in %.3f s\n", count, complete, seconds);
	*rate = count / seconds;
	return NULL;
}

static struct error *measure(const char *database)
{
	const struct perf_request request = { .sampled = perf_kind_named("cpu-clock"),
					      .hz = SAMPLE_HZ,
					      .stack_bytes = MAX_STACK_BYTES,
					      .on_exec = true };
	struct compilation first = { file_pins_create() }, second = first;
	struct perf_rights rights;
	struct writer *writer;
	struct perf *perf;
	double rate = 0;

	TRY(perf_rights_find(&rights));
	TRY(perf_create(&request, rights, &perf));
	TRY(perf_watch(perf, getpid(), getpid()));
	TRY(sample_compiler(perf, SOURCES "googlemock/src/gmock-spec-builders.cc", &first));
	TRY(sample_compiler(perf, SOURCES "googletest/src/gtest.cc", &second));
	perf_destroy(perf);
	TRY(writer_create(database, &writer));

	struct resolver *resolver = resolver_create(&(struct symbol_options){}, writer);

	TRY(store(&first, resolver, writer, &rate));
	TRY(store(&second, resolver, writer, &rate));
	resolver_destroy(resolver);
	printf("%.0f\n", rate);
	return writer_finish(writer);
}

int main(void)
{
	char database[] = "/tmp/stackpulse-rate-XXXXXX";
	AUTO_CLOSE int fd = mkstemp(database);
	struct error *error = fd < 0 ? error_from_errno("cannot create %s", database) :
				       measure(database);

	unlink(database);
	return program_finish(error);
}
