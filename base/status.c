/* The wording of a status. The names of signals are listed here, since only glibc 2.32 has them. */
#include "base/status.h"

#include <inttypes.h>
#include <signal.h>

#define NAMED(signal) [signal] = #signal

static const char *const signal_names[] = {
	NAMED(SIGHUP),	  NAMED(SIGINT),  NAMED(SIGQUIT),  NAMED(SIGILL),  NAMED(SIGTRAP),
	NAMED(SIGABRT),	  NAMED(SIGBUS),  NAMED(SIGFPE),   NAMED(SIGKILL), NAMED(SIGUSR1),
	NAMED(SIGSEGV),	  NAMED(SIGUSR2), NAMED(SIGPIPE),  NAMED(SIGALRM), NAMED(SIGTERM),
	NAMED(SIGSTKFLT), NAMED(SIGCHLD), NAMED(SIGCONT),  NAMED(SIGSTOP), NAMED(SIGTSTP),
	NAMED(SIGTTIN),	  NAMED(SIGTTOU), NAMED(SIGURG),   NAMED(SIGXCPU), NAMED(SIGXFSZ),
	NAMED(SIGVTALRM), NAMED(SIGPROF), NAMED(SIGWINCH), NAMED(SIGPOLL), NAMED(SIGPWR),
	NAMED(SIGSYS),
};

static const char *signal_name(int64_t signal)
{
	return signal > 0 && signal < (int64_t)ARRAY_SIZE(signal_names) ? signal_names[signal] :
									  NULL;
}

struct figure format_signal(int64_t signal)
{
	const char *name = signal_name(signal);

	return name ? figure_printf("%s", name) : figure_printf("%" PRId64, signal);
}

struct figure format_status(int64_t exit_code, int64_t signal)
{
	if (signal > 0)
		return figure_printf("killed by %s%s", signal_name(signal) ? "" : "signal ",
				     format_signal(signal).text);
	return known(exit_code) ? figure_printf("exit %" PRId64, exit_code) :
				  figure_printf("status not known");
}
