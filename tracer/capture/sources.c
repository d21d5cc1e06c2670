/* Falling back from one capture or sampler to the next, and wiring the chosen ones together. */
#include "tracer/capture/sources.h"

#include "base/clock.h"
#include "tracer/capture/attach.h"
#include "tracer/capture/drain.h"
#include "tracer/module/file.h"

const char *const capture_names[CAPTURE_COUNT] = { "auto", "bpf", "ptrace", "proc" };
const char *const sampler_names[SAMPLER_COUNT] = { "auto", "perf", "ptrace", "none" };

struct sources {
	const struct source_options *options;
	pid_t root;
	struct source_choice choice;
	struct perf_rights rights;
	struct error *no_perf; /* why not, if so */
	bool count_newborns; /* with ptrace, since this kernel loses inherited counts */
	struct drain_config parts;
	struct drain *drain;
};

/* Adds "WHAT (CAUSE): REMEDY" to a line, and destroys the error. */
static void add_reason(char **line, const char *what, struct error *error)
{
	AUTO_FREE char *before = *line;

	*line = xasprintf("%s%s%s (%s)%s%s", before ?: "", before ? "; " : "", what, error->message,
			  error->remedy ? ": " : "", error->remedy ?: "");
	error_destroy(error);
}

static struct error *perf_needed(const struct sources *sources, const char *option)
{
	const struct error *why = sources->no_perf;

	return error_remedy(error_new("%s needs perf: %s", option, why->message), "%s",
			    why->remedy);
}

/* The option that cannot work without perf, or NULL. */
static const char *option_needing_perf(const struct source_options *options)
{
	if (options->capture == CAPTURE_PROC)
		return "--capture proc";
	if (options->sampler == SAMPLER_PERF)
		return "--sampler perf";
	if (options->event)
		return "--event";
	if (options->counters.count)
		return "--counters";
	return options->off_cpu ? "--off-cpu" : NULL;
}

static int default_perf_hz(struct source_choice *choice)
{
	int hz = perf_allowed_hz(PERF_DEFAULT_HZ);
	AUTO_FREE char *what = xasprintf("sampling at %d Hz", hz);

	if (hz < PERF_DEFAULT_HZ)
		add_reason(&choice->shortfall, what,
			   error_remedy(error_new("the kernel's limit"),
					"raise kernel.perf_event_max_sample_rate"));
	return hz;
}

static void set_sampler(struct sources *sources, enum sampler sampler)
{
	const struct source_options *options = sources->options;
	struct source_choice *choice = &sources->choice;

	choice->sampler = sampler;
	choice->event = options->event ? options->event->name : CPU_CLOCK_EVENT;
	choice->hz = options->hz;
	if (!choice->hz)
		choice->hz = sampler == SAMPLER_PERF ? default_perf_hz(choice) : PTRACE_DEFAULT_HZ;
	choice->kernel_sampled = sampler == SAMPLER_PERF && sources->rights.kernel;
	if (sampler == SAMPLER_NONE) {
		choice->event = NULL;
		choice->hz = 0;
	}
}

static struct error *choose_sampler(struct sources *sources)
{
	const struct source_options *options = sources->options;
	enum sampler sampler = options->sampler;

	sources->no_perf = perf_rights_find(&sources->rights);
	if (sources->no_perf && option_needing_perf(options))
		return perf_needed(sources, option_needing_perf(options));
	if (sampler == SAMPLER_AUTO)
		sampler = sources->no_perf ? SAMPLER_PTRACE : SAMPLER_PERF;
	set_sampler(sources, sampler);
	sources->count_newborns = options->counters.count && !counting_can_inherit(sources->rights);
	if (sampler != SAMPLER_NONE || options->off_cpu)
		sources->choice.pins = sources->parts.pins = file_pins_create();
	return NULL;
}

static struct error *try_bpf(struct sources *sources)
{
	const struct source_options *options = sources->options;

	if (options->capture != CAPTURE_AUTO && options->capture != CAPTURE_BPF)
		return NULL;

	struct bpf_config config = { sources->parts.inbox, true, options->files, options->off_cpu,
				     !options->no_origins };
	AUTO_ERROR struct error *error = bpf_capture_create(&config, &sources->parts.bpf);

	if (options->capture == CAPTURE_BPF && error)
		return error_context(TAKE_PTR(error), "--capture bpf");
	if (!error)
		sources->choice.capture = CAPTURE_BPF;
	else if (error->errnum == EPERM && geteuid())
		sources->choice.why_not_bpf = xstrdup("it needs root, or CAP_BPF and CAP_PERFMON");
	else
		sources->choice.why_not_bpf = xstrdup(error->message);
	return NULL;
}

/* perf tells when a blocked thread runs again, but only BPF tells when it could have. */
static void watch_wakes(struct sources *sources)
{
	struct bpf_config config = { sources->parts.inbox, .wakes = true };

	if (!sources->options->off_cpu || sources->parts.bpf)
		return;

	AUTO_ERROR struct error *error = bpf_capture_create(&config, &sources->parts.bpf);

	if (error)
		add_reason(
			&sources->choice.shortfall,
			"each wait includes the time that the woken thread then queued for a CPU",
			TAKE_PTR(error));
}

static void on_step_aside(void *context, pid_t pid, bool restarts)
{
	const struct sources *sources = context;
	const struct drain_config *parts = &sources->parts;

	drain_expect_tasks(sources->drain);
	if (parts->exec_reader)
		exec_reader_adopt(parts->exec_reader, pid, restarts);
	else
		inbox_post_now(parts->inbox,
			       &(struct event){ EVENT_PARTIAL, pid, pid, .unwatched = true });
}

static void on_birth(void *context, pid_t pid, pid_t tid)
{
	const struct sources *sources = context;

	drain_expect_tasks(sources->drain);
	if (sources->count_newborns && !perf_count_newborn(sources->parts.perf, pid, tid))
		inbox_post_note(sources->parts.inbox, "counters",
				"some processes have no counts, since perf could not watch them");
}

static void on_death(void *context, pid_t pid, pid_t tid)
{
	const struct sources *sources = context;

	drain_expect_tasks(sources->drain);
	if (sources->count_newborns)
		perf_count_ended(sources->parts.perf, pid, tid, drain_post, sources->parts.inbox);
}

/* Does without ptrace, if the options leave the freedom to. Takes over the error. */
static struct error *forgo_ptrace(struct sources *sources, bool describe, struct error *error)
{
	const struct source_options *options = sources->options;
	struct source_choice *choice = &sources->choice;

	if (options->sampler == SAMPLER_PTRACE)
		return error_context(error, "--sampler ptrace");
	if (sources->count_newborns)
		return error_context(error, "on this kernel, --counters needs ptrace");
	if (!describe) {
		set_sampler(sources, SAMPLER_NONE);
		error_destroy(error);
		return NULL;
	}
	if (options->capture == CAPTURE_PTRACE || options->files)
		return error_context(error, options->files ? "--files" : "--capture ptrace");
	if (sources->no_perf)
		return error_context(error, "neither bpf, perf nor ptrace is allowed here");
	choice->capture = CAPTURE_PROC;
	add_reason(&choice->shortfall, "no exit statuses, and no command lines of short processes",
		   error);
	return NULL;
}

static struct error *try_ptrace(struct sources *sources, bool attaching)
{
	const struct source_options *options = sources->options;
	struct source_choice *choice = &sources->choice;

	if (!choice->capture)
		choice->capture = options->capture ?: CAPTURE_PTRACE;

	struct ptrace_config config = {
		.root = sources->root,
		.attaching = attaching,
		.inbox = sources->parts.inbox,
		.pins = sources->parts.pins,
		.describe = choice->capture == CAPTURE_PTRACE,
		.origins = choice->capture == CAPTURE_PTRACE && !options->no_origins,
		.perf_running = !sources->no_perf,
		.files = options->files && choice->capture == CAPTURE_PTRACE,
		.sample_hz = choice->sampler == SAMPLER_PTRACE ? choice->hz : 0,
		.stack_bytes = options->stack_bytes,
		.on_step_aside = on_step_aside,
		.on_birth = on_birth,
		.on_death = on_death,
		.context = sources,
	};

	if (!config.describe && !config.sample_hz && !sources->count_newborns)
		return NULL;

	struct error *error = tracing_create(&config, &choice->tracing);

	return error ? forgo_ptrace(sources, config.describe, error) : NULL;
}

static struct error *open_perf(struct sources *sources, bool launching)
{
	const struct source_options *options = sources->options;
	struct source_choice *choice = &sources->choice;
	struct perf_request request = {
		.sampled = choice->sampler == SAMPLER_PERF ? perf_kind_named(choice->event) : NULL,
		.hz = choice->hz,
		.stack_bytes = options->stack_bytes,
		.off_cpu = options->off_cpu,
		.counters = options->counters.items,
		.counter_count = options->counters.count,
		.on_exec = launching,
		.alone = choice->capture == CAPTURE_PROC,
	};

	if (sources->no_perf) {
		AUTO_FREE char *what = xasprintf("sampling with ptrace at %d Hz", choice->hz);

		if (options->sampler == SAMPLER_AUTO)
			add_reason(&choice->shortfall, choice->hz ? what : "no samples",
				   TAKE_PTR(sources->no_perf));
		return NULL;
	}
	if (request.counter_count)
		request.inherit_counts = !sources->count_newborns;
	else if (request.alone)
		request.inherit_counts = counting_can_inherit(sources->rights);
	if (request.alone && !request.inherit_counts)
		inbox_post_note(
			sources->parts.inbox, "polled",
			"this kernel gives the proc capture no totals, so CPU times are polled, "
			"and miss short processes; bpf and ptrace have them exactly");

	int filter_fd = -1;

	if (choice->capture == CAPTURE_BPF) {
		filter_fd = bpf_capture_sample_filter(sources->parts.bpf);
		request.filter_fd = &filter_fd;
	}
	TRY(perf_create(&request, sources->rights, &sources->parts.perf));
	if (choice->capture != CAPTURE_BPF)
		sources->parts.exec_reader = exec_reader_create(sources->parts.inbox,
								request.alone);

	size_t stack_bytes = sources->parts.perf->stack_bytes;

	if ((request.sampled || request.off_cpu) && stack_bytes < options->stack_bytes)
		add_reason(&choice->shortfall, "deep stacks will be cut",
			   error_remedy(error_new("the buffers leave %s for each",
						  format_size((int64_t)stack_bytes).text),
					"raise ulimit -l"));
	return NULL;
}

static struct error *watch_command(struct sources *sources, const struct event_exec *command)
{
	const struct drain_config *parts = &sources->parts;
	pid_t pid = sources->root;

	if (parts->bpf) {
		bpf_capture_await_exec(parts->bpf, pid);
		TRY(bpf_capture_follow(parts->bpf, pid));
	}
	if (parts->perf)
		TRY(perf_watch(parts->perf, pid, pid));
	if (sources->choice.capture == CAPTURE_PROC)
		exec_reader_expect(parts->exec_reader, pid, command);
	return NULL;
}

static struct error *start(struct sources *sources, const struct event_exec *command)
{
	const struct drain_config *parts = &sources->parts;

	TRY(drain_create(parts, &sources->drain));
	TRY(choose_sampler(sources));
	TRY(try_bpf(sources));
	watch_wakes(sources);
	TRY(try_ptrace(sources, !command));
	TRY(open_perf(sources, command));
	if (command) {
		TRY(watch_command(sources, command));
	} else {
		sources->choice.start_ns = clock_now_ns();
		TRY(attach_tree(&(struct discovery){ parts->inbox, parts->pins,
						     sources->choice.start_ns },
				sources->root, parts->perf, parts->bpf));
	}
	/* The command is about to start. */
	drain_expect_tasks(sources->drain);
	return drain_start(sources->drain);
}

struct error *sources_create(const struct source_options *options, pid_t root,
			     const struct event_exec *command, struct inbox *inbox,
			     struct sources **out)
{
	struct sources *sources = NEW(struct sources);

	*sources = (struct sources){ options, root, .parts.inbox = inbox };

	struct error *error = start(sources, command);

	if (error)
		sources_destroy(sources);
	else
		*out = sources;
	return error;
}

const struct source_choice *sources_choice(const struct sources *sources)
{
	return &sources->choice;
}

void sources_stop(struct sources *sources)
{
	struct drain_config *parts = &sources->parts;

	if (sources->drain)
		drain_stop(sources->drain);
	if (parts->exec_reader)
		exec_reader_destroy(TAKE_PTR(parts->exec_reader));
}

void sources_destroy(struct sources *sources)
{
	if (sources->choice.tracing)
		tracing_destroy(sources->choice.tracing);
	sources_stop(sources);
	if (sources->drain)
		drain_destroy(sources->drain);
	if (sources->parts.perf)
		perf_destroy(sources->parts.perf);
	bpf_capture_destroy(sources->parts.bpf);
	if (sources->parts.pins)
		file_pins_destroy(sources->parts.pins);
	error_destroy(sources->no_perf);
	free(sources->choice.shortfall);
	free(sources->choice.why_not_bpf);
	free(sources);
}
