stackpulse-stuck(1) "stackpulse"

# NAME

stackpulse-stuck - tell a slow process from a stuck one

# SYNOPSIS

*stackpulse-stuck* [_options_] _pid_|_name_

# DESCRIPTION

Watches a running process and its descendants. Each interval it prints their
state, CPU use, resident memory and stack size, and a verdict. In a tree it
points to the process that holds up the rest. A _name_ that matches several
processes lists them.

*progressing*
	The log changed; or with no log, there was I/O, a new child or another sign
	of work.

*spinning*
	It uses CPU with a constant stack, and shows no progress.

*recursing*
	Its stack keeps growing.

*blocked*
	It uses no CPU. The report says on what it waits: the system call, and the
	file, pipe, lock or child.

With no log, some verdicts are only likely, and the report says so. The signs
of work are I/O, a process that starts or ends, and 64 KiB of new memory. Using
CPU means 10% of one, or a thread that is runnable at every look. The tree has
the first of *progressing*, *recursing*, *spinning* and *blocked* that any of
its processes has.

# OPTIONS

*-i*, *--interval* _seconds_
	The time between reports, 2 by default. It may have a unit, as in *500ms*.

*-n*, *--count* _count_
	End after _count_ reports, not when the process does.

*-l*, *--log* _file_
	Take a change in the last line of _file_ as progress. Progress bars that
	redraw themselves count.

*-g*, *--stacks*
	After two intervals without progress, print the stack of each thread. This
	needs permission to *ptrace*(2) the process, which is left running. A
	thread is never stopped in a call that a stop could cut short, so its stack
	may be incomplete. An interpreter's stack begins with that of its script.

*--debug-dir* _directory_
	Look for debug files here too.

*--format* text|json
	JSON is one object a line.

*-?*, *--help*, *--usage*, *-V*, *--version*
	Print the options, a short form of them, or the version.

# JSON

*time_ns*, *stalled_ns*
	Since the watch began, and since the last progress.

*verdict*, *likely*, *reason*, *culprit_pid*, *log_line*
	For the tree. The last two may be null.

*processes*
	pid, parent_pid, name, cmdline, state, cpu_ns (in all), cpu_percent (in this
	interval), rss_bytes, stack_bytes, verdict, likely, reason, waiting, culprit,
	deadlocked and threads. A thread has tid, name, state, stack_bytes and wait.
	A wait has call, object, holder_tid and holder_pids.

*stacks*
	pid, tid, complete, problem, frames and script. Both lists start at the leaf.
	A frame has depth, function, module, file, line and inlined. The last frame
	of a folded run also has cycle, which is its length, and repeats. A frame of
	the script has function, file and line.

# EXIT STATUS

0 whatever the verdict, 1 on failure, and 2 on bad usage.

# EXAMPLES

```
stackpulse-stuck ninja
stackpulse-stuck -n 2 -g 4119
stackpulse-stuck -i 30 -l train.log train
```

# SEE ALSO

*stackpulse-run*(1), whose *--stuck-after* gives the same diagnosis for a build
that hangs.
