/*
 * What musl, glibc before 2.36 and old kernel headers lack. The Makefile puts this header before
 * every source, so that the rest of the code is written for a recent glibc alone.
 * `make check-portable` builds with the oldest of each.
 */
#pragma once

#include <features.h>

#ifdef __GLIBC__
#define HAVE_GLIBC(minor) __GLIBC_PREREQ(2, minor)
#else
#define HAVE_GLIBC(minor) 0
#endif

#if !HAVE_GLIBC(36)

#include <alloca.h>
#include <errno.h>
#include <linux/bpf.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Since Linux 5.1, a new system call has the same number on every architecture. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_openat2
#define SYS_openat2 437
#endif
#ifndef SYS_pidfd_getfd
#define SYS_pidfd_getfd 438
#endif
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif

/* Of Linux 5.13. Newer headers have it in an enum, which cannot be tested for. */
#define BPF_FUNC_snprintf 165

#ifndef RENAME_EXCHANGE
#define RENAME_EXCHANGE (1 << 1)
#endif

#ifndef W_EXITCODE
#define W_EXITCODE(code, signal) ((code) << 8 | (signal))
#endif
#ifndef WCOREFLAG
#define WCOREFLAG 0x80
#endif

#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(expression)                   \
	({                                               \
		long result_;                            \
		do                                       \
			result_ = (expression);          \
		while (result_ == -1 && errno == EINTR); \
		result_;                                 \
	})
#endif

#ifndef STATX_BASIC_STATS
#include <linux/stat.h>
#define statx(directory, path, flags, mask, out) \
	syscall(SYS_statx, directory, path, flags, mask, out)
#endif

#ifndef PTRACE_GET_SYSCALL_INFO
#define PTRACE_GET_SYSCALL_INFO 0x420e
#define PTRACE_SYSCALL_INFO_ENTRY 1
#define PTRACE_SYSCALL_INFO_EXIT 2

struct __ptrace_syscall_info {
	uint8_t op;
	uint32_t arch;
	uint64_t instruction_pointer, stack_pointer;
	union {
		struct {
			uint64_t nr, args[6];
		} entry;
		struct {
			int64_t rval;
			uint8_t is_error;
		} exit;
	};
};
#endif

#ifndef __GLIBC__
/* musl starts this wait again after a signal handler has run, so nothing could break it off. */
static inline int wait_for_signal_once(const sigset_t *set, siginfo_t *info,
				       const struct timespec *timeout)
{
	return (int)syscall(SYS_rt_sigtimedwait, set, info, timeout, _NSIG / 8);
}
#define sigtimedwait wait_for_signal_once

/* musl's does not hand a script that has no #! line to the shell, as POSIX asks. */
static inline int exec_program_or_script(const char *file, char *const *argv)
{
	size_t count = 0;

	execvp(file, argv);
	if (errno != ENOEXEC)
		return -1;
	while (argv[count])
		count++;

	const char **words = alloca((count + 4) * sizeof(*words));

	memcpy(words, (const char *[]){ "sh", "-c", "exec \"$0\" \"$@\"", file },
	       4 * sizeof(*words));
	memcpy(words + 4, argv + 1, count * sizeof(*words));
	return execv("/bin/sh", (char *const *)words);
}
#define execvp exec_program_or_script

/* musl's always fails, since the kernel's is for one thread and POSIX's is for a process. */
#define sched_getscheduler(tid) syscall(SYS_sched_getscheduler, tid)
#endif

#if !HAVE_GLIBC(30)
#define gettid() ((pid_t)syscall(SYS_gettid))
#define tgkill(pid, tid, signal) syscall(SYS_tgkill, pid, tid, signal)

/* The older waits take a time of day, so setting the clock during one changes its length. */
static inline struct timespec *as_time_of_day(clockid_t clock, const struct timespec *deadline,
					      struct timespec *day)
{
	const long second = 1000000000;
	struct timespec now;

	clock_gettime(clock, &now);
	clock_gettime(CLOCK_REALTIME, day);
	day->tv_nsec += deadline->tv_nsec - now.tv_nsec + second;
	day->tv_sec += deadline->tv_sec - now.tv_sec - 1 + day->tv_nsec / second;
	day->tv_nsec %= second;
	return day;
}

#define pthread_cond_clockwait(condition, mutex, clock, deadline) \
	pthread_cond_timedwait(condition, mutex,                  \
			       as_time_of_day(clock, deadline, &(struct timespec){}))
#define sem_clockwait(semaphore, clock, deadline) \
	sem_timedwait(semaphore, as_time_of_day(clock, deadline, &(struct timespec){}))
#endif

#endif
