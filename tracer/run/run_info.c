/* Describing the run and the machine. */
#include "tracer/run/run_info.h"

#include <sched.h>
#include <sys/random.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/program.h"
#include "tracer/run/cpu_model.h"

/* A version 4 UUID. */
static const char *new_run_id(struct dict *strings)
{
	/* These stand in where a seccomp filter denies getrandom. */
	int64_t seed[2] = { clock_read_ns(CLOCK_REALTIME), clock_now_ns() ^ (int64_t)getpid()
										    << 40 };
	unsigned char bytes[sizeof(seed)];
	AUTO_TEXT struct text id = {};

	if (getrandom(bytes, sizeof(bytes), GRND_NONBLOCK) != sizeof(bytes))
		memcpy(bytes, seed, sizeof(bytes));
	bytes[6] = (bytes[6] & 0x0f) | 0x40;
	bytes[8] = (bytes[8] & 0x3f) | 0x80;
	for (size_t i = 0; i < sizeof(bytes); i++)
		text_printf(&id, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", bytes[i]);
	return dict_intern(strings, id.items);
}

static const char *time_now(struct dict *strings)
{
	char text[32];
	time_t now = time(NULL);

	strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &(struct tm){}));
	return dict_intern(strings, text);
}

static int64_t usable_cpus(pid_t pid)
{
	cpu_set_t sets[MAX_CPUS / CPU_SETSIZE];

	if (sched_getaffinity(pid, sizeof(sets), sets))
		return sysconf(_SC_NPROCESSORS_ONLN);
	return CPU_COUNT_S(sizeof(sets), sets);
}

void run_info_init(struct run_info *info, const struct run_options *options,
		   const struct source_choice *choice, pid_t pid, const struct event_exec *command)
{
	struct dict *strings = &info->strings;
	AUTO_TEXT struct text cmdline = {}, cpu_model = {};
	struct utsname machine = {};

	uname(&machine);
	cpu_model_describe(&cpu_model);
	if (command->argv_raw)
		escape_shell_command(&cmdline, command->argv_raw, command->argv_size);
	info->row = (struct run_row){
		.run_id = new_run_id(strings),
		.version = STACKPULSE_VERSION,
		.command = dict_intern(strings, cmdline.items),
		.cwd = dict_intern(strings, command->cwd),
		.started_at = time_now(strings),
		.started_unix_ns = clock_read_ns(CLOCK_REALTIME),
		.host = dict_intern(strings, machine.nodename),
		.kernel = dict_intern(strings, machine.release),
		.arch = dict_intern(strings, machine.machine),
		.cpu_model = dict_intern(strings, cpu_model.items),
		.state = "recording",
		.capture = capture_names[choice->capture],
		.sampler = sampler_names[choice->sampler],
		.event = choice->event,
		.cpus = usable_cpus(pid),
		.exit_code = UNKNOWN,
		.signal = UNKNOWN,
		.frequency_hz = choice->hz,
		.command_cpu_ns = UNKNOWN,
		.memory_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * getpagesize(),
		.attached_pid = options->pid ?: UNKNOWN,
		.throttled_ns = UNKNOWN,
		.memory_limit_bytes = UNKNOWN,
		.oom_kills = UNKNOWN,
		.kernel_sampled = choice->kernel_sampled,
		.files_recorded = options->sources.files,
		.off_cpu_recorded = options->sources.off_cpu,
	};
}

void run_info_deinit(struct run_info *info)
{
	dict_deinit(&info->strings);
}
