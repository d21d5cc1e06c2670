stackpulse-analyze(1) "stackpulse"

# NAME

stackpulse-analyze - report on a recording of a build

# SYNOPSIS

*stackpulse-analyze* _command_ [_options_] [_db_]

*stackpulse-analyze diff* [_options_] _old_ _new_

*stackpulse-analyze diff* [_options_] *--baseline* _old_... _new_

*stackpulse-analyze trend* [_options_] _db_...

*stackpulse-analyze sql* [_options_] [_query_ [_db_...]]

# DESCRIPTION

Answers questions about a recording that *stackpulse-run*(1) made. Start with
*advice*.

_db_ defaults to *run.db*. It may be compressed with zstd, lie on read-only
media, or still be recording. Results go to standard output, and notes to
standard error. A _time_ takes a unit, as in *500ms* or *2m*; so does a _size_,
as in *8G*.

# COMMON OPTIONS

A command's *--help* says which of these it takes.

*--format* table|markdown|csv|json
	CSV and JSON have raw numbers: nanoseconds and bytes. JSON is an array with
	one object for each row. Markdown has the rows and units of the table,
	without charts.

*--limit* _n_
	Print at most _n_ rows. 0 prints all.

*--pid* _pid_
	Only this process and its descendants.

*--tool* _name_
	Only processes of this tool, such as *cc1plus*.

*--target* _name_
	Only the work for this target, with the builds nested in it. _name_ may be a shell
	pattern, or the file that a rule of make's or ninja's makes.

*--match* _regex_
	Only processes whose command line matches this extended regular expression.

*--min-time* _time_
	Only processes that lived at least this long.

*--from* _time_, *--to* _time_
	Only this span, counted from the start of the command.

*--failed*
	Only processes that exited non-zero or were killed.

*--redact*, *--no-redact*
	Mask secrets, as *scrub* does, or leave them. They are masked by default in
	*report*, *html*, and the svg, pprof, perfetto and otlp exports.

*--redact-pattern* _regex_
	Also mask what this extended regular expression matches. It may be
	repeated, and implies *--redact*.

*-?*, *--help*, *--usage*, *-V*, *--version*
	Print the options, a short form of them, or the version.

# COMMANDS

## profile

The functions that used the most time.

*--by* function|module|line|thread
	What a row is.

*--sort* self|total
	Rank by a function's own time, or with its callees.

*--tree*
	The call tree of each tool.

*--callers* _function_, *--callees* _function_
	The tree of its callers, or of what it calls.

*--min-percent* _percent_
	Leave out branches below this share of the tree, 1 by default.

*--wall*
	Weigh each sample by how few CPUs were busy then, so that what ran alone
	stands out.

*--off-cpu*
	Where threads blocked, and for how long. The recording must have been made
	with *--off-cpu*.

*--code*
	Your own code, as in *code*, in place of the functions of the compilers and
	interpreters that worked on it.

## phases

The time of GCC, clang and rustc by phase, from their stacks alone.

*--by* tool|source
	What the phases are shown for.

*--rules* _file_
	Your own rules that mark phases.

## code

Which of your code took the time: the headers, templates and functions that were
compiled, make's macros, and the functions and lines of Python, Perl and bash.
Only clang needs a flag, *-ftime-trace*.

*--by* header|template|function|pass|macro|script|line
	What a row is. A *script* is a function of one, and a *line* is a line of
	one. By default, the top rows of each are shown.

*--header* _name_
	List the chains of includes that bring this header in, dearest first. _name_
	is the end of its path.

## targets

What each target of make, ninja, CMake, Meson, Cargo or Go cost. *wall* is the
time in which any of its processes ran.

*--by* target|origin|directory
	What a row is. An origin is the line of a makefile or script that started a
	command.

## sources

What each source file cost, with a compiler driver's helpers counted in.

*--by* file|directory
	What a row is.

*--repeated*
	List only the sources that were compiled more than once, with their runs.

*--rules* _file_
	As for *phases*.

## timeline

CPUs busy over time, and what ran in each idle, serial or parallel stretch.

*--slices* _n_
	List the load in _n_ equal slices instead.

## critical-path

The chain of steps that set the wall time, and what each one waited for.

*--all*
	List every step, on the path or not.

*-j*, *--jobs* _n_
	Estimate the build with _n_ jobs on _n_ CPUs. 0 is no limit.

## why

Why the build's steps ran: a row for each root cause, the dearest first, with
the steps that followed from it and their CPU time. The cause is *changed* (an
input is newer), *same-bytes* (newer, but known to be unchanged), *missing* (the
output was not there), *command* (the flags changed), *always* (the step runs in
every build) or *unknown*. The path is the root input, or else the output. A
clean build, and one with nothing to do, get one line.

*--baseline* _old_
	A recording of an earlier build. It shows which newer files have the same
	bytes, and how the flags differ.

*--file* _path_
	Show the chain of steps that led to this output.

## waits

What the build waited for: locks, sockets, pipes, the disk and sleeps. A row
adds up the waits for one file, address or program, and names the process that
waited longest. *wall* is the time in which at least one process waited.

*--all*
	Include the waits for the build's own work: those of parents for their
	children, and those on a pipe to a descendant or to a busy process.

## memory

The peak of all processes' resident memory together, and who was alive at it.

*--budget* _size_
	Find the most jobs that fit in _size_, by default the memory that the run
	could use: its cgroup's limit, or else the machine's.

*--slices* _n_
	List the total in _n_ equal slices instead.

## files

Who wrote each file, and the CPU time of the steps that read it. The recording
must have been made with *--files*.

*--file* _path_
	List who wrote and read this file.

*--headers*
	List only headers.

*--races*
	List inputs that were read before their writer had finished.

*--system*
	Also list the system's files.

## advice

What to fix first, ranked by an estimate of the wall time at stake.

*--budget* _size_
	The memory that the build may use, by default what the run could use.

## diff

What got slower or faster since one or several earlier recordings. Steps are
matched by their source and output.

*--baseline* _file_
	An earlier run, in place of _old_. Given several, *diff* compares with their
	mean and measures their noise. It leaves out those that failed, or that had
	another processor, CPU quota or state of the compiler cache.

*--by* tool|target|source|phase|function|code
	What a row is. By default, the top rows of each are shown. *function* is one
	of the tools' own, and *code* is a header, template or function of yours.

*--metric* cpu|wall
	The time to compare, by default CPU time.

*--counter* _name_
	Compare this counter, such as *instructions*, in place of a time.

*--fail-above* _percent_
	Exit 3 if the total grew by more than this and, with several baselines, by
	more than their noise. A run that failed or is unfinished gets no verdict.

*--noise* _percent_
	How far like runs vary at least. The default is 10, except for a total whose
	noise is measured.

*--rules* _file_
	As for *phases*.

## report

One page of Markdown for a job's summary or a pull request: the verdict, what
failed or hung, what changed, what to fix first, and the dearest targets. It
takes at most 60 kB. *--limit* sets the rows of each table, and CSV and JSON have
a row for each section.

*-o*, *--output* _file_
	Write the page here.

*--baseline* _file_, *--metric* cpu|wall, *--counter* _name_, *--fail-above* _percent_, *--noise* _percent_
	As for *diff*.

*--redact*, *--no-redact*, *--redact-pattern* _regex_
	As for *html*.

## trend

A row for each run, the oldest first, with its labels. *changed* marks a run from
which the time stayed at a new level. *--limit* keeps the latest runs.

*--metric* cpu|wall
	The time to watch. By default it is CPU time, or wall time if the runs
	mostly waited.

*--noise* _percent_
	Ignore a change up to this size, 10 by default.

## sql

A read-only query over the views of *stackpulse*(5) and the views *phases*,
*steps* and *targets*, in one or several recordings. It adds *REGEXP* and
*median* to the functions of SQLite. With no _query_ it lists the views. A _query_ of *-* is
read from standard input.

*--rules* _file_
	As for *phases*.

## export

The recording in another tool's format.

*--format* folded|svg|pprof|perfetto|otlp|perf-script|compile-commands|csv|jsonl
	Folded stacks, a flame graph, a pprof profile, a Perfetto trace,
	OpenTelemetry spans, the text of *perf script*, compile_commands.json, or
	the views as CSV or JSON Lines. The spans join the trace in *TRACEPARENT*.

*-o*, *--output* _path_
	Write to this file; for all views, to this directory.

*--view* _name_
	With *csv* and *jsonl*, only this view.

*--weights*
	With *folded*, nanoseconds or events in place of sample counts.

*--wall*, *--off-cpu*, *--code*
	As for *profile*.

## scrub

Write a copy of the recording in which secrets are masked. A secret is the value
of an option, variable or header with a telling name, a password in a URL, a
token in a well-known format, or the value of a variable with a telling name in
the recorder's environment. Masking is a net, not a proof.

*-o*, *--output* _file_
	The copy. A name that ends in *.zst* is written compressed.

## rerun

Print a shell script that runs one command again, with its directory, arguments,
variables and response files. By default that is the command which failed the
build; *--pid* or another filter chooses a different one. Nothing is run.

## browse

Browse the recording in the terminal, from its steps down to your headers and
functions. It follows a recording that is still growing. *?* lists the keys.

## html

Write one page that opens offline: what failed and what to fix first, and a
timeline of the steps with the flame graph of whichever you select. It holds
every command line, with secrets masked.

*-o*, *--output* _file_
	By default standard output, or on a terminal the recording's name with
	*.html*.

*--baseline* _file_
	Show what changed since this run. Repeat it, and the noise is measured.

*--max-processes* _n_
	Past _n_ processes, fold the shortest together.

*--max-samples* _n_
	Past _n_ samples, keep an even spread of them.

# EXIT STATUS

0 on success, 1 on failure, and 2 on bad usage. With *--fail-above*, 3 if the
total grew too much, and 1 if there is no verdict.

# ENVIRONMENT

*NO_COLOR*
	If it is set and not empty, a terminal gets no colour.

*TMPDIR*
	Where a compressed recording is expanded.

# EXAMPLES

```
stackpulse-analyze advice
stackpulse-analyze profile --tool cc1plus --tree
stackpulse-analyze diff --fail-above 10 main.db branch.db
stackpulse-analyze export --format svg -o flame.svg
```

# SEE ALSO

*stackpulse-run*(1), *stackpulse-tree*(1), *stackpulse*(5)
