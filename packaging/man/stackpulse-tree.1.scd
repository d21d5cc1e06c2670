stackpulse-tree(1) "stackpulse"

# NAME

stackpulse-tree - show the process tree of a recording

# SYNOPSIS

*stackpulse-tree* [_options_] [_db_]

# DESCRIPTION

Shows the processes that *stackpulse-run*(1) recorded, children in start order,
and what each tool cost. Times are seconds since the command started. A figure
that is not known is shown as *-*. A line ends with *target=* where the work for
a target begins.

_db_ defaults to *run.db*. It may be compressed with zstd, lie on read-only
media, or still be recording. It may also be the text log that wspy's
*topdown --tree* writes for *proctree*, which *-* reads from standard input.

# OPTIONS

## What to print

*-T*, *-t*
	Turn the tree on (the default) or off.

*-S*, *-s*
	Turn the summary on or off (the default). It has a row for each tool, the
	processes that outlived the recording, the limits of its container, and what
	the recording missed.

*--summary*
	The summary alone.

*--format* text|json
	JSON is one object, in which processes are a flat list with the column names
	of *stackpulse*(5).

*-v*, *--verbose*
	Show earlier execs, the binary, directory, source, output and origin under
	each process, and cut nothing to fit a terminal.

## On each line

*-C*, *-c*
	The full command line, or the tool's name (the default).

*-F*, *-f*
	Turn start and finish on (the default) or off.

*-u*, *-U*
	Turn user and system time on or off (the default).

*-w*, *--width* _width_
	Cut the command to _width_ columns. 0 never cuts.

*--waits*
	Time spent running, queued for a CPU, held by the recorder, and blocked.

*--memory*
	Peak resident memory.

*--io*
	Bytes read and written.

*--status*
	The exit code or signal.

*--threads*
	The number of threads; with *-v*, a line for each.

*--hot* _n_
	The _n_ hottest functions, under the line, and the CPU time that no sample
	stands for if that is much.

*--cumulative*
	Figures and hot functions include descendants.

## Shape

*--depth* _n_
	At most _n_ levels below the root, or below *--pid*.

*--collapse*
	Fold each run of siblings of one tool into one line, as in "412 x sed", and
	pool their children.

## Filters

A process must pass all that are given. Its ancestors stay in the tree, but not
in the summary. A _time_ takes a unit, as in *500ms*, *10s* or *2m*.

*--pid* _pid_
	This process and its descendants.

*--tool* _name_
	Processes of this tool, such as *cc1plus*.

*--target* _name_
	The work for this target, with the builds nested in it. _name_ may be a shell
	pattern, or the file that a rule of make's or ninja's makes.

*--match* _regex_
	Processes whose command line matches this extended regular expression.

*--min-time* _time_
	Processes that lived at least this long.

*--from* _time_, *--to* _time_
	Processes that were alive in this span.

*--failed*
	Processes that exited non-zero or were killed.

## Help

*-?*, *--help*, *--usage*, *-V*, *--version*
	Print the options, a short form of them, or the version.

# EXIT STATUS

0 on success, 1 on failure or if a line of a log made no sense, and 2 on bad
usage.

# ENVIRONMENT

*NO_COLOR*
	If it is set and not empty, a terminal gets no colour.

*TMPDIR*
	Where a compressed recording is expanded.

# EXAMPLES

```
stackpulse-tree --summary
stackpulse-tree --collapse -u
stackpulse-tree -C --min-time 2s
stackpulse-tree --tool ld --hot 3 ci.db.zst
```

# SEE ALSO

*stackpulse-run*(1), *stackpulse-analyze*(1), *stackpulse*(5)
