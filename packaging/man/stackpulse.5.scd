stackpulse(5) "stackpulse"

# NAME

stackpulse - the database that stackpulse-run writes

# DESCRIPTION

A recording is one SQLite file, which may be compressed with zstd. Names are
resolved while recording, so *sqlite3*(1) on any machine answers every query,
with no binaries or extension. While it is being written, and after its recorder was
killed, it is not compressed, and has files beside it whose names end in *-wal*
and *-shm*. It opens without them, but may then lack its latest rows.

The views below are public: later versions may add to them, but change nothing.
The tables behind them are private. A reader opens the recordings of all earlier
versions, with NULL or no rows for what they lack, and refuses a newer format
with a message.

Times are nanoseconds since the command started. NULL means not known. Text is
always valid UTF-8.

# VIEWS

## run

One row: run_id, version, command, cwd, started_at, host, kernel, arch, cpus,
wall_ns, exit_code, signal, state, capture, sampler, event, frequency_hz,
lost_records, recorder_cpu_ns, command_cpu_ns, memory_bytes, attached_pid,
kernel_sampled, files_recorded, off_cpu_recorded, cpu_quota, throttled_ns,
memory_limit_bytes, oom_kills, cpu_model.

*run_id* is a UUID, and *started_at* is UTC in ISO 8601. *state* is *complete*,
*interrupted*, *failed* or *recording*, which a killed recorder also leaves.
*command_cpu_ns* is the kernel's figure for the command and all that it reaped.

The four before *cpu_model* are about the command's cgroup.
*cpu_quota*, in CPUs, and
*memory_limit_bytes* are the tightest limits of it and its ancestors, or NULL.
*throttled_ns* is summed over the CPUs.

## processes

One row for each process: id, parent_id, depth, pid, tool, exe, cmdline, argv,
cwd, source, output, start_ns, end_ns, wall_ns, cpu_ns, user_ns, sys_ns,
queued_ns, blocked_ns, max_rss_bytes, read_bytes, write_bytes, threads,
exit_code, signal, samples, observed, held_ns, oom_killed, target, origin_file,
origin_line, rule, cache, origin_variable.

*id* is the recorder's own, since pids are reused. *parent_id* is the process
that forked it. The figures are its own, without its children's. The tool and
command line are those of its last exec, or its parent's if it has none.

*tool* is the name that a person would use. *source* and *output* are the main
input and product of a compiler, assembler, linker, archiver or interpreter.
*argv* is a JSON array, and *cmdline* is quoted for a shell.

*queued_ns* is time spent waiting for a CPU, *held_ns* time stopped by the
recorder, and *blocked_ns* the rest of the time off the CPU. *end_ns* is NULL
for a process that outlived the recording. *observed* is *full* or *partial*.
*oom_killed* is 1 if the kernel killed it for lack of memory. *target* is what
the build system calls its step, and *rule* what make or ninja started it to
make. *origin_file* and *origin_line* give the line that started it, and
*origin_variable* the variable of make whose *$(shell)* did. *cache* is
*hit* or *miss* for a compiler cache.

## execs

One row for each successful exec: id, process_id, seq, start_ns, cpu_ns, tool,
exe, cmdline, argv, argv_raw, cwd, resolved_cmdline, variables,
environment.

*argv_raw* is the exact bytes, each argument ended by a NUL. For a compiler,
linker or the like, *resolved_cmdline* has its response files expanded, and
*variables* holds those that steer it, such as CPATH. *environment* says how the
environment differs from that of the exec which this one came from: NAME=VALUE
for a variable that was set, and NAME for one that was removed. Without *--env*
it covers only a short list of variables.

## threads

One row for each thread: id, process_id, tid, name, start_ns, end_ns, cpu_ns.

## tools

One row for each tool: tool, processes, cpu_ns, user_ns, sys_ns, wall_ns,
max_rss_bytes, samples.

CPU is charged exec by exec, and adds up to the sum over *processes*.

## samples

One row for each sample: process_id, exec_id, thread_id, time_ns, weight,
stack_id, stack_end, tool, function, module.

*function* and *module* are the leaf's. *weight* is nanoseconds for the CPU
clock, and otherwise events. *stack_end* is *complete*, *truncated*, *failed*,
or *kernel* when there was no user stack.

## waits

With *--off-cpu*, one row for each time that a thread blocked: process_id,
exec_id, thread_id, time_ns, wait_ns, stack_id, tool.

## wait_causes

One row for each stretch in which a thread was seen blocked: process_id,
thread_id, start_ns, wait_ns, kind, object, holder_pid, holder_name, holder_id.

*kind* is *sleep*, *child*, *pipe*, *socket*, *lock*, *disk*, *terminal* or
*other*. *object* is the file, the peer's address, or the process at the other
end. The holder is the process that has the lock or the other end. *holder_id*
is NULL if it is outside the recording.

## code_samples

One row for each reading of what a process was working on: process_id,
thread_id, time_ns, cpu_ns, wall_ns, stack_id, exec_id, tool.

*cpu_ns* and *wall_ns* are the time that the reading stands for.

## functions

One row for each tool and function: tool, function, module, self_samples,
total_samples.

*total_samples* counts a recursive function once.

## stack_frames

One row for each frame of a sampled stack: stack_id, depth, function, module,
file, line, kind.

*depth* is 0 at the leaf.

## stacks

One row for each node of the tree of stacks, whose parent is its caller: id,
parent_id, frame_id.

## frames

One row for each distinct frame: id, function, module, file, line, inlined,
kind.

*kind* is *native*, *kernel* or *jit*. In the stacks of *code_samples* it is
*header*, *template*, *function*, *pass*, *macro* or *script*.

## modules

One row for each binary: id, path, build_id, symbols.

*symbols* says where its names came from.

## gauges

Readings of live processes, several a second: process_id, time_ns, cpu_ns,
rss_bytes.

## counters

With *--counters*, one row for each process and counter: process_id, name,
value, scaled.

*scaled* marks an estimate from a multiplexed counter.

## files

With *--files*, one row for each access: process_id, time_ns, path, access,
old_path.

*access* is *read*, *write*, *rename*, *link* or *delete*. A rename or a link is
listed under its new path.

## labels

One row for each label of the run: name, value.

## notes

What the recorder had to say: time_ns, kind, message.

# EXAMPLES

The ten dearest source files:

```
SELECT source, sum(cpu_ns) / 1e9 AS seconds FROM processes
WHERE source NOT NULL GROUP BY source ORDER BY 2 DESC LIMIT 10;
```

The files that made cc1 spend most time in a function:

```
SELECT p.source, count(*) AS samples
FROM samples s JOIN processes p ON p.id = s.process_id
WHERE s.tool = 'cc1' AND s.function = 'ggc_internal_alloc'
GROUP BY p.source ORDER BY 2 DESC;
```

# SEE ALSO

*stackpulse-run*(1), *stackpulse-tree*(1), *stackpulse-analyze*(1), *sqlite3*(1)
