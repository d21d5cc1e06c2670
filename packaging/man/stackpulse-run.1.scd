stackpulse-run(1) "stackpulse"

# NAME

stackpulse-run - record every process of a command, with stack samples

# SYNOPSIS

*stackpulse-run* [_options_] [*--*] _command_ [_argument_...]

*stackpulse-run* [_options_] *--pid* _pid_ [*--duration* _time_]

# DESCRIPTION

Runs _command_ and records each process that it starts, however deep or
short-lived: the command line, directory, CPU time, peak memory, I/O, exit
status, and samples of its stacks with the names of the functions. The result is
one SQLite file, which needs no binaries to be read later. See *stackpulse*(5).

The command behaves as it does unrecorded, and the status is always its own: the
recorder is a separate process, and may fail or be killed without harm. Ctrl-C goes to the command and leaves a whole recording; a second one
ends the recorder at once.

A mode that is asked for by name and is not available is an error. With *auto*,
the recorder falls back, and says what is missing and how to get it.

A _time_ takes a unit, as in *500ms*, *10s* or *2m*.

# OPTIONS

## The recording

*-o*, *--output* _file_
	Write to _file_ instead of *run.db*. A name that ends in *.zst* is written
	compressed. An earlier recording there is kept as _file_*.old*.

*-f*, *--force*
	Overwrite a file that is not a recording.

*--label* _NAME_=_VALUE_
	Store a label with the run, for *stackpulse-analyze trend* and the view
	*labels*. It may be repeated. The labels *commit*, *branch* and *job* are
	taken from the variables of GitHub Actions, GitLab, Jenkins, Buildkite,
	CircleCI, Azure Pipelines, Travis and Bitbucket. An empty value leaves a
	label out.

*-q*, *--quiet*
	Print no closing summary. A line on what the recording will lack still appears.

## Secrets

*--redact*
	Mask passwords, tokens and other secrets before they are stored. See
	*scrub* in *stackpulse-analyze*(1) for what counts as one.

*--redact-pattern* _regex_
	Also mask what this extended regular expression matches. It may be
	repeated, and implies *--redact*.

## What to record

*-F*, *--frequency* _hz_
	Samples for each second of CPU time. The default is 999, or the kernel's
	limit if that is lower, and 199 with the ptrace sampler. 0 takes no
	samples.

*-e*, *--event* _name_
	What to sample: *cpu-clock* (the default), *cycles*, *instructions*,
	*page-faults* or another event. An unknown name gets the whole list.

*--counters* _list_
	Count these events exactly for each process, as in *instructions,cycles*.

*--files*
	Record successful opens, renames, links and deletes, once for each process,
	path and kind.

*--env*
	Also record every variable that a process sets, changes or removes, for
	*stackpulse-analyze rerun* and *diff*. What the command only inherited is
	not stored.

*--off-cpu*
	Also record the stacks at which threads block, and for how long.

*--stuck-after* _time_
	When the tree stands still that long, or only repeats the same commands with
	no output, report who is stuck, with stacks, and store the report in the
	recording. See *stackpulse-stuck*(1). Even without this option, the first
	SIGTERM stores who was running and what each waited for. That holds the
	signal back by 250 ms at most.

*--no-probes*
	Do not read from the memory of compilers what they are working on.
	*stackpulse-analyze code* then has nothing to show.

*--wait-all*
	Also wait for descendants that outlive the command.

## Attaching

*--pid* _pid_
	Record a running process with its descendants, until Ctrl-C or its end. It
	is left as it was.

*--duration* _time_
	Stop after this long.

## How to record

*--capture* auto|bpf|ptrace|proc
	Where command lines and exit statuses come from. *bpf* needs root, or
	CAP_BPF and CAP_PERFMON, and stops nothing. *ptrace* needs no privilege, and
	stops a process at each fork, exec and exit. *proc* reads procfs, so it
	misses exit statuses and the shortest processes' command lines. *auto* takes
	the first of these that works.

*--sampler* auto|perf|ptrace|none
	Where stacks come from. *perf* needs root, or *kernel.perf_event_paranoid*
	at 2 or less. *ptrace* works where that is denied.

*--stack-size* _bytes_
	How much of the stack a sample copies. The default is the most, 65528.

*--debug-dir* _directory_
	Look for debug files here first. May be repeated.

*--debuginfod*
	Fetch debug files from the servers in *DEBUGINFOD_URLS*. Without this option
	the network is never used.

## Help

*-?*, *--help*, *--usage*, *-V*, *--version*
	Print the options, a short form of them, or the version.

# EXIT STATUS

That of the command, by the same code or signal; or else:

*125*
	The recorder could not start. The command has not run.

*126*
	The command could not be run.

*127*
	The command was not found.

# FILES

Recordings have mode 0600, since command lines may hold secrets. Of the
environment, only a short list of variables that steer tools is stored, such as
*PATH* and *CPATH*, unless *--env* is given.

# EXAMPLES

```
stackpulse-run -- make -j16
stackpulse-run --files -o ci.db.zst --stuck-after 10m -- ninja
stackpulse-run --counters instructions,cycles -- gcc -O2 -c big.c
stackpulse-run --pid 4242 --duration 30s
```

# SEE ALSO

*stackpulse-tree*(1), *stackpulse-analyze*(1), *stackpulse-stuck*(1),
*stackpulse*(5), *perf-record*(1), *strace*(1)
